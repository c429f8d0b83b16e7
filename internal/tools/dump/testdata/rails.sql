-- A schema in the style of Rails. psql's variable n is the number of rows of the largest table.
CREATE EXTENSION citext;
CREATE EXTENSION pg_trgm;
CREATE TYPE order_state AS ENUM ('cart', 'paid', 'it''s shipped');
CREATE TABLE schema_migrations (version varchar PRIMARY KEY);
CREATE TABLE users (
    id bigserial PRIMARY KEY, email citext NOT NULL UNIQUE, last_sign_in_ip inet, roles varchar[] NOT NULL DEFAULT '{}',
    created_at timestamp(6) NOT NULL);
CREATE TABLE orders (
    id bigserial PRIMARY KEY, user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE, token uuid NOT NULL DEFAULT gen_random_uuid(),
    number varchar(32) NOT NULL CHECK (number ~ '^R[0-9]+$'), state order_state NOT NULL DEFAULT 'cart',
    total numeric(10,2) NOT NULL DEFAULT 0 CHECK (total >= 0), metadata jsonb NOT NULL DEFAULT '{}', tag_ids integer[], note text,
    deleted_at timestamp(6), created_at timestamp(6) NOT NULL, updated_at timestamp(6) NOT NULL);
CREATE INDEX index_orders_on_user_id ON orders (user_id);
CREATE UNIQUE INDEX index_orders_on_number ON orders (lower(number)) WHERE deleted_at IS NULL;
CREATE INDEX index_orders_on_deleted_at ON orders (deleted_at) WHERE deleted_at IS NOT NULL;
CREATE INDEX index_orders_on_created_at ON orders (created_at DESC);
CREATE INDEX index_orders_on_metadata ON orders USING gin (metadata);
CREATE INDEX index_orders_on_note ON orders USING gin (note gin_trgm_ops);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.updated_at := coalesce(NEW.updated_at, now());
  RETURN NEW;
END $$;
CREATE TRIGGER orders_touch BEFORE INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER orders_changed BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
CREATE VIEW paid_orders AS SELECT * FROM orders WHERE state = 'paid';
COMMENT ON TABLE orders IS 'Not a statement:
COPY public.orders FROM stdin;';
INSERT INTO users SELECT g, 'user' || g || '@example.com', '10.0.0.0'::inet + g, '{buyer,reviewer}', '2024-01-01' FROM generate_series(1, :n / 10) g;
INSERT INTO orders (user_id, number, state, total, metadata, tag_ids, note, deleted_at, created_at, updated_at)
SELECT 1 + g::bigint * 7919 % (:n / 10), 'R' || g, (enum_range(NULL::order_state))[1 + g % 3], g % 9000 / 7.0,
    jsonb_build_object('source', 'web', 'items', g % 9, 'coupon', md5(g::text)), ARRAY[g % 5, g % 11, 7], CASE WHEN g % 4 = 0 THEN E'ring\ttwice\n\\.' END,
    CASE WHEN g % 50 = 0 THEN timestamp '2025-01-01' END, timestamp '2024-01-01' + g * interval '1 min', '2024-06-01'
FROM generate_series(1, :n) g;

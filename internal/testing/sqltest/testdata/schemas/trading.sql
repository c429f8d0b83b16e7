-- A trading company: small integers, padded codes, pictures, and a clustered table.
CREATE TABLE categories (category_id smallint PRIMARY KEY, name varchar(15) NOT NULL, picture bytea);
CREATE TABLE customers (customer_id bpchar PRIMARY KEY, company varchar(40) NOT NULL, state character(2));
CREATE TABLE products (
    product_id smallserial PRIMARY KEY, category_id smallint REFERENCES categories, unit_price real CHECK (unit_price >= 0),
    discontinued integer NOT NULL DEFAULT 0, weight double precision DEFAULT -1.5);
CREATE TABLE orders (
    order_id serial PRIMARY KEY, customer_id varchar(5) REFERENCES customers, ordered date DEFAULT CURRENT_DATE,
    shipped date CHECK (shipped >= ordered), status char(1) DEFAULT 'N' CHECK (status IN ('N', 'S')),
    via varchar(10) DEFAULT 'sea' CHECK (via IN ('air', 'sea')));
CREATE TABLE order_details (
    order_id integer REFERENCES orders ON DELETE CASCADE, product_id bigint REFERENCES products, quantity smallint CHECK (quantity BETWEEN 1 AND 999),
    discount numeric(3,2) DEFAULT 0.00 CHECK (discount >= 0 AND discount <= 1), PRIMARY KEY (order_id, product_id)) WITH (fillfactor = 90);
ALTER TABLE order_details CLUSTER ON order_details_pkey;
ALTER TABLE customers ALTER company SET STATISTICS 500;
ALTER TABLE orders REPLICA IDENTITY FULL;
COMMENT ON TABLE orders IS 'One row; many ''details''';
COMMENT ON COLUMN orders.via IS 'How it travels';
COMMENT ON CONSTRAINT orders_customer_id_fkey ON orders IS 'Who pays';
COMMENT ON INDEX orders_pkey IS 'By number';
COMMENT ON SEQUENCE orders_order_id_seq IS 'Numbers';
GRANT SELECT, INSERT (company) ON customers TO PUBLIC;
GRANT USAGE ON SEQUENCE orders_order_id_seq TO PUBLIC;
INSERT INTO categories SELECT g, 'Category ' || g, '\x00ff5c' FROM generate_series(1, 8) g;
INSERT INTO customers SELECT 'C' || g, 'Firma Ä' || g, 'X' FROM generate_series(1, 30) g;
INSERT INTO products (category_id, unit_price) SELECT 1 + g % 8, g / 3.0 FROM generate_series(1, 70) g;
INSERT INTO orders (customer_id, ordered) SELECT 'C' || 1 + g % 30, date '1996-07-04' + g FROM generate_series(1, 100) g;
INSERT INTO order_details SELECT 1 + g / 3, 1 + g % 70, g FROM generate_series(1, 290) g;

-- probe: INSERT INTO orders (customer_id) VALUES ('none')
-- probe: INSERT INTO orders (via) VALUES ('road')
-- probe: INSERT INTO products DEFAULT VALUES RETURNING *

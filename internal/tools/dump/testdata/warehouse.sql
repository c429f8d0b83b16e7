-- A warehouse, with schemas and partitions. psql's variable n is the number of rows of the largest table.
CREATE SCHEMA "Mart";
CREATE SCHEMA staging;
CREATE DOMAIN "Mart".amount AS numeric(12,2) CHECK (VALUE >= 0);
CREATE TYPE "Mart".channel AS ENUM ('shop', 'web');
CREATE TABLE "Mart".dim_channel (channel "Mart".channel PRIMARY KEY, opens point);
CREATE TABLE "Mart".sales (
    id bigint NOT NULL, day date NOT NULL, channel "Mart".channel NOT NULL REFERENCES "Mart".dim_channel, "Net ""€""; (x)" "Mart".amount,
    tax money, valid tstzrange, PRIMARY KEY (id, day) INCLUDE (channel)) PARTITION BY RANGE (day);
CREATE TABLE "Mart".sales_2024 PARTITION OF "Mart".sales FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE "Mart".sales_2025 (valid tstzrange, tax money, "Net ""€""; (x)" "Mart".amount, channel "Mart".channel NOT NULL, day date NOT NULL, id bigint NOT NULL);
ALTER TABLE "Mart".sales ATTACH PARTITION "Mart".sales_2025 FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
CREATE INDEX sales_day ON "Mart".sales USING brin (day);
CREATE UNLOGGED TABLE staging.sales (id bigint, line text) WITH (fillfactor = 50);
CREATE FUNCTION "Mart".audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER audit AFTER INSERT OR DELETE ON "Mart".sales FOR EACH ROW EXECUTE FUNCTION "Mart".audit();
CREATE TRIGGER summary AFTER INSERT ON "Mart".sales FOR EACH STATEMENT EXECUTE FUNCTION "Mart".audit();
CREATE MATERIALIZED VIEW "Mart".daily AS SELECT day, count(*) FROM "Mart".sales GROUP BY day;
CREATE INDEX ON "Mart".daily (day);
INSERT INTO "Mart".dim_channel VALUES ('web', '(1,2)'), ('shop', NULL);
INSERT INTO "Mart".sales SELECT g, date '2024-01-01' + g % 730, (ARRAY['shop', 'web'])[1 + g % 2]::"Mart".channel, g % 1000 / 3.0, (g % 100)::money,
    tstzrange('2024-01-01', timestamptz '2024-01-02' + g * interval '1 s') FROM generate_series(1, :n) g;
INSERT INTO staging.sales SELECT g, 'x' FROM generate_series(1, :n * 2 / 3) g;

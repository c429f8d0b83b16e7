-- A schema in the style of TPC-H. psql's variable n is the number of rows of the largest table.
CREATE TABLE orders (o_orderkey integer PRIMARY KEY, o_totalprice numeric(15,2) NOT NULL, o_orderdate date NOT NULL);
CREATE TABLE partsupp (ps_partkey integer, ps_suppkey integer, ps_availqty integer NOT NULL, PRIMARY KEY (ps_partkey, ps_suppkey));
CREATE TABLE lineitem (
    l_orderkey integer REFERENCES orders, l_partkey integer NOT NULL, l_suppkey integer NOT NULL, l_linenumber integer,
    l_quantity numeric(15,2) NOT NULL, l_extendedprice numeric(15,2) NOT NULL, l_returnflag char(1) NOT NULL, l_shipdate date NOT NULL,
    l_shipmode char(10) NOT NULL, l_comment varchar(44) NOT NULL,
    PRIMARY KEY (l_orderkey, l_linenumber), FOREIGN KEY (l_partkey, l_suppkey) REFERENCES partsupp);
INSERT INTO orders SELECT g, g * 1.37, date '1992-01-01' + g % 2400 FROM generate_series(0, :n / 4) g;
INSERT INTO partsupp SELECT g / 4, g % 4, g FROM generate_series(0, 399) g;
INSERT INTO lineitem SELECT g / 4, g * 37 % 100, g % 3, g % 4, 1 + g % 50, g % 9973 * 10.01, 'N', date '1992-01-01' + g % 2500, 'TRUCK', left(md5(g::text), 10 + g % 22)
FROM generate_series(1, :n) g;

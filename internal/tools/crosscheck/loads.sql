{{- /* The standard loads of tamsim crosscheck: psql scripts, each after a line that names it.
loads.go has the functions that make their rows. */ -}}
-- load: COPY workloads
{{workload "narrow" 60000}}
{{workload "mixed" 20000}}
{{workload "wide" 2000}}
{{workload "json" 3000}}

{{range $design := fields "pg18 v25 tuplestore tuned"}}
-- load: COPY under {{$design}}
SET tamsim.design = '{{$design}}';
{{template "typed"}}
COPY typed FROM STDIN;
{{typed 3000}}
CREATE TABLE notes (id int4, body text);
COPY notes FROM STDIN;
{{notes 5000 1200}}
COPY notes FROM STDIN;
{{notes 1500 100}}
{{end}}

{{/* Each rule of the B-tree, by insert and by build. */}}
-- load: serial key, and indexes
CREATE TABLE events (n bigserial PRIMARY KEY, id int4, name text, kind int2);
CREATE INDEX ON events (name);
CREATE INDEX ON events (kind);
COPY events (id, name, kind) FROM STDIN;
{{events 12000}}
CHECKPOINT;
COPY events (id, name, kind) FROM STDIN;
{{events 3000}}
INSERT INTO events (id, name, kind) SELECT g, md5(g::text), g % 3 FROM generate_series(1, 3000) g;
CREATE SEQUENCE loose START 5;
SELECT nextval('loose') FROM generate_series(1, 40);
SELECT setval('loose', 100);

-- load: indexes of every type
{{template "typed"}}
{{template "every index"}}
COPY typed FROM STDIN;
{{typed 3000}}

-- load: CREATE INDEX
{{template "typed"}}
COPY typed FROM STDIN;
{{typed 3000}}
{{template "every index"}}
CREATE UNIQUE INDEX ON typed (i) WITH (fillfactor = 50);
COPY typed FROM STDIN;
{{typed 1000}}

-- load: split rules
CREATE TABLE lines (a int4, b int4, one int4, descending int4, sparse int8 UNIQUE, PRIMARY KEY (a, b));
CREATE INDEX ON lines (one);
CREATE INDEX ON lines (descending) WITH (fillfactor = 70);
INSERT INTO lines SELECT g % 5, g / 5, 1, CASE WHEN g < 4000 THEN 0 ELSE 20000 - g END, CASE WHEN g % 4 = 0 THEN g END
FROM generate_series(1, 12000) g;
INSERT INTO lines SELECT 2, g, g % 2, g / 700 FROM generate_series(3000, 6000) g;

-- load: deep tree
CREATE TABLE notes (id int4, body text);
CREATE INDEX inserted ON notes (body);
COPY notes FROM STDIN;
{{notes 3000 1900}}
CREATE INDEX built ON notes (body, id);

-- load: compressed values and keys
CREATE TABLE squeezed (id int4, body text);
CREATE INDEX ON squeezed (body);
INSERT INTO squeezed SELECT g, repeat(md5(g::text) || 'é' || g, g) FROM generate_series(1, 400) g;
CREATE INDEX ON squeezed (id, body);

-- load: foreign keys
-- A table that refers to itself has its locks among its own records, so their order is compared.
CREATE TABLE tree (id int4 PRIMARY KEY, up int4 REFERENCES tree);
INSERT INTO tree SELECT g, 1 + g * 7919 % 900 FROM generate_series(1, 2500) g;
BEGIN;
CREATE TABLE frozen (id int4 PRIMARY KEY, name text);
COPY frozen FROM STDIN (FREEZE);
{{notes 2000 100}}
COMMIT;
CREATE TABLE child (id int4, tree int8 REFERENCES tree DEFERRABLE INITIALLY DEFERRED, frozen int4 REFERENCES frozen);
INSERT INTO child VALUES (0, 1, 1);
CHECKPOINT;
BEGIN;
COPY child FROM STDIN;
{{children 3000 2600 1500}}
INSERT INTO tree SELECT g, g FROM generate_series(2501, 2600) g;
COMMIT;
INSERT INTO frozen VALUES (-1, 'thaws');

{{/* More partitions than COPY keeps buffers for, reached in each kind of order. */}}
-- load: partitions, interleaved
BEGIN;
{{template "routed" ""}}
COPY routed FROM STDIN;
{{routed "interleaved" 12000 300}}
COMMIT;
COPY routed FROM STDIN;
{{routed "random" 8000 30}}

-- load: partitions, clustered and skewed
{{template "routed" ""}}
COPY routed FROM STDIN;
{{routed "clustered" 15000 200}}
COPY routed FROM STDIN;
{{routed "skewed" 10000 400}}

-- load: partitions, row by row
{{template "routed" ", volatile float8 DEFAULT random() * 0"}}
COPY routed (id, k, body) FROM STDIN;
{{routed "clustered" 2500 900}}
COPY routed (id, k, body) FROM STDIN;
{{routed "random" 500 900}}
INSERT INTO routed SELECT g, g * 7 % {{partitions}}, repeat('x', g % 500) FROM generate_series(1, 3000) g;

-- load: partitions, nested and keyed
CREATE TABLE routed (id int4, k int4, body text, n serial, PRIMARY KEY (k, n)) PARTITION BY LIST (k);
CREATE TABLE odd PARTITION OF routed FOR VALUES IN (1, 3, 5) PARTITION BY RANGE (n);
CREATE TABLE early PARTITION OF odd FOR VALUES FROM (MINVALUE) TO (2500) WITH (fillfactor = 60);
CREATE TABLE late PARTITION OF odd DEFAULT;
CREATE TABLE rest (n int4 NOT NULL, body text, k int4 NOT NULL, id int4);
ALTER TABLE routed ATTACH PARTITION rest DEFAULT;
CREATE INDEX ON routed (body);
COPY routed (id, k, body) FROM STDIN;
{{routed "skewed" 6000 100}}

{{/* Under wal_level = minimal, files that are new in their transaction get no records until the commit. */}}
-- load: new in their transaction
BEGIN;
CREATE TABLE small (id int4 PRIMARY KEY, body text, n serial);
COPY small (id, body) FROM STDIN;
{{notes 3000 300}}
CHECKPOINT;
INSERT INTO small VALUES (-1, 'after a checkpoint');
-- With their free space maps, these come to one page less than wal_skip_threshold, and to just that.
CREATE TABLE below (id int4, body text);
INSERT INTO below SELECT g, repeat('x', 1900) FROM generate_series(1, 4 * 252) g;
CREATE TABLE at (id int4, body text);
INSERT INTO at SELECT g, repeat('x', 1900) FROM generate_series(1, 4 * 253) g;
CREATE TABLE long (id int4, body text);
COPY long FROM STDIN;
{{notes 50 9000}}
COMMIT;
INSERT INTO small VALUES (-2, 'logged');
INSERT INTO below VALUES (0, 'logged');
INSERT INTO at VALUES (0, 'logged');
BEGIN;
CREATE INDEX skipped ON at (id);
INSERT INTO at VALUES (-1, 'logged, but not its key');
COMMIT;
BEGIN;
TRUNCATE long;
ROLLBACK;
INSERT INTO long VALUES (0, 'logged');

-- load: new partitions
CREATE TABLE parent (id int4 PRIMARY KEY, body text) PARTITION BY RANGE (id);
CREATE TABLE old PARTITION OF parent FOR VALUES FROM (0) TO (1000);
BEGIN;
CREATE TABLE young PARTITION OF parent FOR VALUES FROM (1000) TO (MAXVALUE);
COPY parent FROM STDIN;
{{notes 2000 100}}
COMMIT;
BEGIN;
TRUNCATE parent;
COPY parent FROM STDIN;
{{notes 2500 100}}
COMMIT;
INSERT INTO parent VALUES (5000, 'logged');

-- load: COPY FREEZE
BEGIN;
CREATE TABLE notes (id int4, body text);
COPY notes FROM STDIN (FREEZE);
{{notes 6000 300}}
COMMIT;
BEGIN;
CREATE TABLE thawed (LIKE notes);
COPY thawed FROM STDIN (FREEZE);
{{notes 20 100}}
COMMIT;
INSERT INTO thawed VALUES (1, 'one');
BEGIN;
CREATE TABLE thawed_later (LIKE notes);
COPY thawed_later FROM STDIN (FREEZE);
{{notes 20 100}}
COMMIT;
CHECKPOINT;
COPY thawed_later FROM STDIN;
{{notes 200 100}}

-- load: COPY after TRUNCATE
CREATE TABLE notes (id int4, body text);
INSERT INTO notes VALUES (1, 'gone');
BEGIN;
TRUNCATE notes;
COPY notes FROM STDIN;
{{notes 3000 600}}
INSERT INTO notes VALUES (1, 'same transaction');
COMMIT;
INSERT INTO notes VALUES (2, 'next transaction');
COPY notes FROM STDIN;
{{notes 500 600}}

-- load: COPY row by row
CREATE TABLE notes (id int4, body text, volatile float8 DEFAULT random() * 0);
COPY notes (id, body) FROM STDIN;
{{notes 5000 600}}

-- load: INSERT ... SELECT
{{template "typed"}}
COPY typed FROM STDIN;
{{typed 3000}}
CREATE TABLE copied (LIKE typed);
INSERT INTO copied SELECT * FROM typed;
INSERT INTO copied SELECT * FROM copied;
CREATE TABLE series (a int4, b int4);
INSERT INTO series SELECT g, g % 1000 FROM generate_series(1, 10000) g;
CREATE TABLE notes (id int4, body text);
INSERT INTO notes SELECT g, repeat('x', g * 7919 % 1500) FROM generate_series(1, 5000) g;

-- load: CREATE TABLE AS
{{template "typed"}}
COPY typed FROM STDIN;
{{typed 3000}}
CREATE TABLE copied AS SELECT * FROM typed;
CREATE TABLE notes AS SELECT g, repeat('x', g * 7919 % 1500) AS body FROM generate_series(1, 5000) g;
INSERT INTO notes VALUES (0, 'later');
CREATE MATERIALIZED VIEW created AS SELECT * FROM typed;
CREATE MATERIALIZED VIEW refreshed AS SELECT g FROM notes;
REFRESH MATERIALIZED VIEW refreshed;

-- load: fillfactor
CREATE TABLE notes (id int4, body text) WITH (fillfactor = 70);
COPY notes FROM STDIN;
{{notes 2000 300}}
INSERT INTO notes SELECT g, repeat('x', g * 7919 % 1500) FROM generate_series(1, 300) g;
CREATE TABLE sparse (LIKE notes) WITH (fillfactor = 10);
COPY sparse FROM STDIN;
{{notes 300 1500}}

-- load: checkpoints
CREATE TABLE notes (id int4, body text);
COPY notes FROM STDIN;
{{notes 1500 400}}
CHECKPOINT;
INSERT INTO notes VALUES (1, 'imaged'), (2, 'not');
CHECKPOINT;
COPY notes FROM STDIN;
{{notes 1500 100}}

-- load: failures
CREATE TABLE notes (id int4, body text);
COPY notes FROM STDIN;
{{range $id := 2500}}{{$id}}	{{note 100}}
{{end}}x	not a number
\.
BEGIN;
INSERT INTO notes VALUES (1, 'rolled back');
ROLLBACK;
COPY notes FROM STDIN;
{{notes 300 100}}

-- load: unlogged, with a key
CREATE UNLOGGED TABLE keyed (id int4 PRIMARY KEY, body text);
INSERT INTO keyed SELECT -g, md5(g::text) FROM generate_series(1, 1000) g;
COPY keyed FROM STDIN;
{{notes 3000 300}}

-- load: long values
CREATE TABLE out_of_line (id int4, body text);
COPY out_of_line FROM STDIN;
{{notes 300 9000}}
CREATE TABLE several (id int4, a text, b numeric, c varchar, d text);
COPY several FROM STDIN;
{{longValues 300}}
{{workload "long-special" 300}}

{{define "typed"}}CREATE TABLE typed ({{everyType}});{{end}}

{{define "every index"}}
{{range fields "a b c d e f g h i j k l m o p a,c j,d,a c,h"}}CREATE INDEX ON typed ({{.}});
{{end}}
{{end}}

{{define "routed"}}
CREATE TABLE routed (id int4, k int4, body text{{.}}) PARTITION BY RANGE (k);
{{range partitions}}CREATE TABLE routed_{{printf "%02d" .}} PARTITION OF routed FOR VALUES FROM ({{.}}) TO ({{.}} + 1);
{{end}}
{{end}}

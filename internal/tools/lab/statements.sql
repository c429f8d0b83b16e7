-- The experiment statements: each fills new storage with the rows of source, which :file has too.

-- case create-as: CREATE TABLE AS
-- timed
CREATE TABLE target AS SELECT * FROM source;

-- case refresh: REFRESH
CREATE MATERIALIZED VIEW target AS SELECT * FROM source WITH NO DATA;
-- timed
REFRESH MATERIALIZED VIEW target;

-- case rewrite: a rewrite
CREATE TABLE target USING lsm AS SELECT * FROM source;
-- timed
ALTER TABLE target SET ACCESS METHOD heap;

-- case insert: INSERT ... SELECT
CREATE TABLE target (LIKE source);
-- timed
BEGIN;
TRUNCATE target;
INSERT INTO target SELECT * FROM source;
COMMIT;

-- case copy: COPY
CREATE TABLE target (LIKE source);
-- timed
BEGIN;
TRUNCATE target;
COPY target FROM :file (FORMAT csv);
COMMIT;

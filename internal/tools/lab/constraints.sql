-- The experiment constraints: the same rows go into tables that have one rule each.
CREATE TABLE source AS SELECT g AS id, g % 1000 + 1 AS parent, g % 97 AS amount FROM generate_series(1, :rows) g;
CREATE TABLE parent (id int4 PRIMARY KEY);
INSERT INTO parent SELECT g FROM generate_series(1, 1000) g;

CREATE FUNCTION write_audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit VALUES (NEW.id);
    RETURN NULL;
END $$;

CREATE FUNCTION double_amount() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.amount := NEW.amount * 2;
    RETURN NEW;
END $$;

-- The target does not exist yet.
SET check_function_bodies = off;
CREATE FUNCTION first_id() RETURNS int4 LANGUAGE sql AS 'SELECT id FROM target LIMIT 1';
RESET check_function_bodies;

-- case no-rule: 3 int4
CREATE TABLE target (LIKE source);
-- timed
INSERT INTO target SELECT * FROM source;

-- case foreign-key: a key to 1,000 parents
CREATE TABLE target (LIKE source);
ALTER TABLE target ADD FOREIGN KEY (parent) REFERENCES parent;
-- timed
INSERT INTO target SELECT * FROM source;

-- case audit-trigger: an AFTER trigger inserts into another table
CREATE TABLE target (LIKE source);
CREATE TABLE audit (id int4);
CREATE TRIGGER t AFTER INSERT ON target FOR EACH ROW EXECUTE FUNCTION write_audit();
-- timed
INSERT INTO target SELECT * FROM source;

-- case before-trigger: a BEFORE trigger changes a column
CREATE TABLE target (LIKE source);
CREATE TRIGGER t BEFORE INSERT ON target FOR EACH ROW EXECUTE FUNCTION double_amount();
-- timed
INSERT INTO target SELECT * FROM source;

-- case volatile-default: and a uuid from gen_random_uuid()
CREATE TABLE target (LIKE source, token uuid DEFAULT gen_random_uuid());
-- timed
INSERT INTO target SELECT * FROM source;

-- case returning: each row's id is sent back
CREATE TABLE target (LIKE source);
-- timed
INSERT INTO target SELECT * FROM source RETURNING id;

-- case reads-target: a function reads the target for each row
CREATE TABLE target (LIKE source);
-- timed
INSERT INTO target SELECT id, parent, first_id() FROM source;

-- What the cases of the experiment constraints share. Both engines run it.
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

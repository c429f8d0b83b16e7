-- Countries and their cities, which refer to each other, so no order of loading is right.
CREATE TABLE city (id integer PRIMARY KEY, name text NOT NULL, countrycode character(3) NOT NULL);
CREATE TABLE country (
    code character(3) PRIMARY KEY, continent text NOT NULL CHECK (continent = 'Asia' OR continent = 'Europe'),
    area real NOT NULL, independence smallint, gnp numeric(10,2), capital integer REFERENCES city);
CREATE TABLE language (countrycode character(3) REFERENCES country, language text, official boolean NOT NULL, PRIMARY KEY (countrycode, language));
CREATE TABLE speakers (language text, countrycode character(3), n bigint, FOREIGN KEY (countrycode, language) REFERENCES language MATCH FULL);
INSERT INTO city SELECT g, 'São ' || g, 'C' || g % 10 FROM generate_series(1, 100) g;
INSERT INTO country SELECT 'C' || g, 'Asia', 1e6 * g, -1523, NULL, nullif(g, 0) FROM generate_series(0, 9) g;
INSERT INTO language SELECT 'C' || g % 10, 'L' || g, g % 2 = 0 FROM generate_series(1, 30) g;
INSERT INTO speakers SELECT language, countrycode, 1e10 FROM language;
ALTER TABLE city ADD FOREIGN KEY (countrycode) REFERENCES country NOT VALID;

-- probe: INSERT INTO city VALUES (101, 'x', 'no')
-- probe: INSERT INTO speakers VALUES ('L1', NULL)

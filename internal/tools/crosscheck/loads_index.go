package crosscheck

import (
	"fmt"
	"strings"
)

// indexLoads reach each rule of the B-tree, by insert and by build.
func (g generator) indexLoads() []Load {
	var everyIndex string
	for _, columns := range strings.Fields("a b c d e f g h i j k l m o p a,c j,d,a c,h") {
		everyIndex += "CREATE INDEX ON typed (" + columns + ");\n"
	}
	const makeEvents = "CREATE TABLE events (n bigserial PRIMARY KEY, id int4, name text, kind int2);\n" +
		"CREATE INDEX ON events (name);\nCREATE INDEX ON events (kind);\n"
	events := func(rows int) string {
		return "COPY events (id, name, kind) FROM STDIN;\n" +
			g.rows(rows, func() string { return g.note(1<<g.IntN(9)) + "\t" + g.orNull(fmt.Sprint(g.IntN(7))) })
	}
	return []Load{
		{"serial key, and indexes", makeEvents + events(12000) + "CHECKPOINT;\n" + events(3000) +
			"INSERT INTO events (id, name, kind) SELECT g, md5(g::text), g % 3 FROM generate_series(1, 3000) g;\n" +
			"CREATE SEQUENCE loose START 5;\nSELECT nextval('loose') FROM generate_series(1, 40);\nSELECT setval('loose', 100);\n"},
		{"indexes of every type", "CREATE TABLE typed (" + everyType + ");\n" + everyIndex + "COPY typed FROM STDIN;\n" + g.rows(3000, g.everyType)},
		{"CREATE INDEX", "CREATE TABLE typed (" + everyType + ");\nCOPY typed FROM STDIN;\n" + g.rows(3000, g.everyType) + everyIndex +
			"CREATE UNIQUE INDEX ON typed (i) WITH (fillfactor = 50);\nCOPY typed FROM STDIN;\n" + g.rows(1000, g.everyType)},
		{"split rules", "CREATE TABLE lines (a int4, b int4, one int4, descending int4, sparse int8 UNIQUE, PRIMARY KEY (a, b));\n" +
			"CREATE INDEX ON lines (one);\nCREATE INDEX ON lines (descending) WITH (fillfactor = 70);\n" +
			"INSERT INTO lines SELECT g % 5, g / 5, 1, CASE WHEN g < 4000 THEN 0 ELSE 20000 - g END, CASE WHEN g % 4 = 0 THEN g END\n" +
			"FROM generate_series(1, 12000) g;\n" +
			"INSERT INTO lines SELECT 2, g, g % 2, g / 700 FROM generate_series(3000, 6000) g;\n"},
		{"deep tree", "CREATE TABLE notes (id int4, body text);\nCREATE INDEX inserted ON notes (body);\nCOPY notes FROM STDIN;\n" +
			g.rows(3000, func() string { return g.note(1900) }) + "CREATE INDEX built ON notes (body, id);\n"},
		{"compressed values and keys", "CREATE TABLE squeezed (id int4, body text);\nCREATE INDEX ON squeezed (body);\n" +
			"INSERT INTO squeezed SELECT g, repeat(md5(g::text) || 'é' || g, g) FROM generate_series(1, 400) g;\nCREATE INDEX ON squeezed (id, body);\n"},
		// A table that refers to itself has its locks among its own records, so their order is compared.
		{"foreign keys", `CREATE TABLE tree (id int4 PRIMARY KEY, up int4 REFERENCES tree);
INSERT INTO tree SELECT g, 1 + g * 7919 % 900 FROM generate_series(1, 2500) g;
BEGIN;
CREATE TABLE frozen (id int4 PRIMARY KEY, name text);
COPY frozen FROM STDIN (FREEZE);
` + g.rows(2000, func() string { return g.note(100) }) + `COMMIT;
CREATE TABLE child (id int4, tree int8 REFERENCES tree DEFERRABLE INITIALLY DEFERRED, frozen int4 REFERENCES frozen);
INSERT INTO child VALUES (0, 1, 1);
CHECKPOINT;
BEGIN;
COPY child FROM STDIN;
` + g.rows(3000, func() string { return g.orNull(fmt.Sprint(1+g.IntN(2600))) + "\t" + fmt.Sprint(1+g.IntN(1500)) }) +
			"INSERT INTO tree SELECT g, g FROM generate_series(2501, 2600) g;\nCOMMIT;\nINSERT INTO frozen VALUES (-1, 'thaws');\n"},
	}
}

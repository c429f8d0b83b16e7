package crosscheck

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// Load is a script that exercises one side of the insert path.
type Load struct {
	Name   string
	Script string
}

// Loads returns the standard loads. The seed picks their rows.
func Loads(seed uint64) []Load {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	typed := func(rows int) string { return g.rows(rows, g.everyType) }
	notes := func(rows, longest int) string { return g.rows(rows, func() string { return g.note(longest) }) }
	const (
		makeTyped = "CREATE TABLE typed (" + everyType + ");\n"
		makeNotes = "CREATE TABLE notes (id int4, body text);\n"
	)
	loads := []Load{
		{"COPY workloads", copyOf(workload.Narrow(), 60000) + copyOf(workload.Mixed(), 20000) + copyOf(workload.Wide(), 2000) + copyOf(workload.JSON(), 3000)},
	}
	for _, design := range []string{"pg18", "v25", "tuplestore", "tuned"} {
		loads = append(loads, Load{"COPY under " + design, "SET tamsim.design = '" + design + "';\n" +
			makeTyped + "COPY typed FROM STDIN;\n" + typed(3000) +
			makeNotes + "COPY notes FROM STDIN;\n" + notes(5000, 1200) + "COPY notes FROM STDIN;\n" + notes(1500, 100)})
	}
	loads = append(loads, g.indexLoads()...)
	loads = append(loads, g.partitionLoads()...)
	loads = append(loads, g.newStorageLoads()...)
	return append(loads,
		Load{"COPY FREEZE", "BEGIN;\n" + makeNotes + "COPY notes FROM STDIN (FREEZE);\n" + notes(6000, 300) + "COMMIT;\n" +
			"BEGIN;\nCREATE TABLE thawed (LIKE notes);\nCOPY thawed FROM STDIN (FREEZE);\n" + notes(20, 100) + "COMMIT;\n" +
			"INSERT INTO thawed VALUES (1, 'one');\n" +
			"BEGIN;\nCREATE TABLE thawed_later (LIKE notes);\nCOPY thawed_later FROM STDIN (FREEZE);\n" + notes(20, 100) + "COMMIT;\n" +
			"CHECKPOINT;\nCOPY thawed_later FROM STDIN;\n" + notes(200, 100)},
		Load{"COPY after TRUNCATE", makeNotes + "INSERT INTO notes VALUES (1, 'gone');\nBEGIN;\nTRUNCATE notes;\n" +
			"COPY notes FROM STDIN;\n" + notes(3000, 600) + "INSERT INTO notes VALUES (1, 'same transaction');\nCOMMIT;\n" +
			"INSERT INTO notes VALUES (2, 'next transaction');\nCOPY notes FROM STDIN;\n" + notes(500, 600)},
		Load{"COPY row by row", "CREATE TABLE notes (id int4, body text, volatile float8 DEFAULT random() * 0);\n" +
			"COPY notes (id, body) FROM STDIN;\n" + notes(5000, 600)},
		Load{"INSERT ... SELECT", makeTyped + "COPY typed FROM STDIN;\n" + typed(3000) +
			"CREATE TABLE copied (LIKE typed);\nINSERT INTO copied SELECT * FROM typed;\nINSERT INTO copied SELECT * FROM copied;\n" +
			"CREATE TABLE series (a int4, b int4);\nINSERT INTO series SELECT g, g % 1000 FROM generate_series(1, 10000) g;\n" +
			makeNotes + "INSERT INTO notes SELECT g, repeat('x', g * 7919 % 1500) FROM generate_series(1, 5000) g;\n"},
		Load{"CREATE TABLE AS", makeTyped + "COPY typed FROM STDIN;\n" + typed(3000) +
			"CREATE TABLE copied AS SELECT * FROM typed;\n" +
			"CREATE TABLE notes AS SELECT g, repeat('x', g * 7919 % 1500) AS body FROM generate_series(1, 5000) g;\n" +
			"INSERT INTO notes VALUES (0, 'later');\n" +
			"CREATE MATERIALIZED VIEW created AS SELECT * FROM typed;\n" +
			"CREATE MATERIALIZED VIEW refreshed AS SELECT g FROM notes;\nREFRESH MATERIALIZED VIEW refreshed;\n"},
		Load{"fillfactor", "CREATE TABLE notes (id int4, body text) WITH (fillfactor = 70);\nCOPY notes FROM STDIN;\n" + notes(2000, 300) +
			"INSERT INTO notes SELECT g, repeat('x', g * 7919 % 1500) FROM generate_series(1, 300) g;\n" +
			"CREATE TABLE sparse (LIKE notes) WITH (fillfactor = 10);\nCOPY sparse FROM STDIN;\n" + notes(300, 1500)},
		Load{"checkpoints", makeNotes + "COPY notes FROM STDIN;\n" + notes(1500, 400) +
			"CHECKPOINT;\nINSERT INTO notes VALUES (1, 'imaged'), (2, 'not');\nCHECKPOINT;\nCOPY notes FROM STDIN;\n" + notes(1500, 100)},
		Load{"failures", "CREATE TABLE notes (id int4, body text);\nCOPY notes FROM STDIN;\n" +
			strings.TrimSuffix(notes(2500, 100), endOfData) + "x\tnot a number\n" + endOfData +
			"BEGIN;\nINSERT INTO notes VALUES (1, 'rolled back');\nROLLBACK;\nCOPY notes FROM STDIN;\n" + notes(300, 100)},
		Load{"unlogged, with a key", "CREATE UNLOGGED TABLE keyed (id int4 PRIMARY KEY, body text);\n" +
			"INSERT INTO keyed SELECT -g, md5(g::text) FROM generate_series(1, 1000) g;\nCOPY keyed FROM STDIN;\n" + notes(3000, 300)},
		Load{"long values", "CREATE TABLE out_of_line (id int4, body text);\nCOPY out_of_line FROM STDIN;\n" + notes(300, 9000) +
			"CREATE TABLE several (id int4, a text, b numeric, c varchar, d text);\nCOPY several FROM STDIN;\n" + g.rows(300, g.longValues) +
			copyOf(workload.LongSpecial(), 300)},
	)
}

const endOfData = "\\.\n"

func copyOf(w workload.Workload, rows int) string {
	name := strings.ReplaceAll(w.Name, "-", "_")
	return fmt.Sprintf("%s;\nCOPY %s FROM STDIN (FORMAT csv);\n%s%s", w.CreateTable(name), name, w.WithRows(rows).Bytes(workload.CSV), endOfData)
}

// generator makes rows in COPY's text format.
type generator struct{ *rand.Rand }

// rows returns n rows, numbered in their first column, and the end of the data.
func (g generator) rows(n int, rest func() string) string {
	var b strings.Builder
	for id := range n {
		fmt.Fprintf(&b, "%d\t%s\n", id, rest())
	}
	return b.String() + endOfData
}

// text returns letters and digits too random to compress.
func (g generator) text(length int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	b := make([]byte, length)
	for i := range b {
		b[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(b)
}

func (g generator) note(longest int) string { return g.orNull(g.text(g.IntN(longest))) }

// longValues makes TOAST choose among three strings and a number.
func (g generator) longValues() string {
	digits := make([]byte, 1+g.IntN(20<<g.IntN(11)))
	for i := range digits {
		digits[i] = '1' + byte(g.IntN(9))
	}
	return strings.Join([]string{g.note(2500), string(digits), g.note(1500), g.note(200)}, "\t")
}

func (g generator) orNull(field string) string {
	if g.IntN(20) == 0 {
		return `\N`
	}
	return field
}

// everyType alternates widths, so that every kind of padding occurs.
const everyType = `id int4, a bool, b int8, c int2, d text, e float8, f varchar(40), g float4, h numeric, i uuid,
	j char(5), k timestamp, l bytea, m date, n json, o timestamptz, p numeric(12, 2)`

func (g generator) everyType() string {
	date := fmt.Sprintf("%d-%02d-%02d", 1900+g.IntN(200), 1+g.IntN(12), 1+g.IntN(28))
	moment := fmt.Sprintf("%s %02d:%02d:%02d.%06d", date, g.IntN(24), g.IntN(60), g.IntN(60), g.IntN(1e6))
	fields := []string{
		fmt.Sprint(g.IntN(2) == 0), fmt.Sprint(int64(g.Uint64())), fmt.Sprint(int16(g.Uint32())), g.text(g.IntN(260)),
		fmt.Sprint(g.NormFloat64() * 1e9), g.text(g.IntN(38)) + "é", fmt.Sprint(g.Float32()),
		fmt.Sprintf("%de%d", g.Int32()-1<<30, g.IntN(600)-300), fmt.Sprintf("%016x%016x", g.Uint64(), g.Uint64()),
		g.text(g.IntN(6)), moment, fmt.Sprintf(`\\x%x`, g.text(g.IntN(150))), date,
		fmt.Sprintf(`{"%s": [%d, null]}`, g.text(g.IntN(9)), g.IntN(1000)), moment + "+05:30", fmt.Sprintf("%.3f", g.NormFloat64()*1e4),
	}
	for i := range fields {
		fields[i] = g.orNull(fields[i])
	}
	return strings.Join(fields, "\t")
}

package lab

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

func everyday(s *session) []plan {
	p := plan{contenders: s.copyDesigns(), explain: insertCounters, cases: s.chores()}
	for i := range p.cases {
		p.cases[i].work.Client = nil // only the race has PostgreSQL's programs
	}
	return []plan{p}
}

// chores returns work of the kind that users bring, one step away from the tables
// on which the designs were tuned. PostgreSQL's own clients send it.
func (s *session) chores() []benchCase {
	return slices.Concat(s.orderLineChores(), s.copyChores(), s.statementChores())
}

// byPsql returns the case of one psql command, which has the data's file.
func (s *session) byPsql(d data, name, before, command string) benchCase {
	c := sqlCase(name, d.about, "", before, command)
	c.rows, c.input, c.reads = d.rows, d.write, d.path
	c.work.Client = []string{filepath.Join(s.PostgresBin, "psql"), "-X", "-q", "-v", "ON_ERROR_STOP=1", "-c", command}
	return c
}

func (s *session) orderLineChores() []benchCase {
	d := s.data(workload.OrderLines(), workload.CSV)
	create, load := d.create(rig.Target), d.copyInto(rig.Target)

	binaryFile := sql.QuoteLiteral(d.path+".binary") + " (FORMAT binary)"
	binary := s.byPsql(d, "lines/binary", create, "COPY target FROM "+binaryFile)
	binary.fixture, binary.reads = d.source().Then(rig.SQL("COPY source TO "+binaryFile, "DROP TABLE source")), d.path+".binary"

	computed := s.byPsql(d, "lines/create-as", "", "CREATE TABLE target AS SELECT orderkey, line, price * (1 - discount) AS net, "+
		"shipped + 30 AS due, left(comment, 10) AS remark FROM source WHERE quantity < 40")
	computed.fixture, computed.reads = d.source(), ""

	index := s.byPsql(d, "lines/create-index", create+"; "+load, "CREATE INDEX ON target (comment)")
	index.reads = ""

	return []benchCase{
		s.byPsql(d, "lines/csv", create, load),
		s.byPsql(d, "lines/psql-copy", create, `\copy target FROM `+sql.QuoteLiteral(d.path)+" "+d.options),
		s.byPsql(d, "lines/partitions", create+inRanges("partkey", workload.Parts, 100), load),
		binary, computed, index,
	}
}

func (s *session) copyChores() []benchCase {
	articles := s.data(workload.Articles(), workload.CSV)

	narrow := s.data(workload.Narrow().WithRows(500_000), workload.CSV)
	narrow.about += ", and a primary key that defaults to gen_random_uuid()"
	uuid := s.byPsql(narrow, "uuid-default", "CREATE TABLE target (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), a int4, b int4)", narrow.copyInto("target (a, b)"))

	parents := s.scaled(20_000)
	children := s.data(workload.Children(parents), workload.CSV)
	foreign := s.byPsql(children, "foreign-key", children.create(rig.Target)+"; ALTER TABLE target ADD FOREIGN KEY (parent) REFERENCES parent", children.copyInto(rig.Target))
	foreign.fixture = rig.SQL("CREATE TABLE parent (id int4 PRIMARY KEY)", fmt.Sprintf("INSERT INTO parent SELECT g FROM generate_series(1, %d) g", parents))

	return []benchCase{s.byPsql(articles, "articles", articles.create(rig.Target), articles.copyInto(rig.Target)), uuid, foreign}
}

func (s *session) statementChores() []benchCase {
	const clients, row = 10, "INSERT INTO target VALUES (%s, 'one row a transaction')"
	each := s.scaled(2000)
	pgbench := benchCase{
		name: "pgbench", about: "10 clients, one row a transaction", sql: fmt.Sprintf(row, ":client_id"),
		rows: clients * each, transactions: clients * each, input: writes(func() string { return fmt.Sprintf(row, ":client_id") }),
		work: rig.Work{
			Before: rig.SQL("CREATE TABLE target (client int4, note text)"), Sessions: clients,
			Load:   rig.SQL(slices.Repeat([]string{fmt.Sprintf(row, "0")}, each)...),
			Client: []string{filepath.Join(s.PostgresBin, "pgbench"), "-n", "-M", "prepared", "-c", strconv.Itoa(clients), "-t", strconv.Itoa(each), "-f", s.input()},
		},
	}
	return []benchCase{
		s.inserts("values", workload.OrderLines().WithRows(100_000), 1000),
		s.inserts("one-row", workload.Events().WithRows(20_000), 1),
		pgbench,
	}
}

// inserts returns the chore of a script that inserts a workload in one transaction,
// in VALUES lists of so many rows.
func (s *session) inserts(name string, w workload.Workload, rows int) benchCase {
	d := s.data(w, workload.Text)
	d.about += fmt.Sprintf(", %d to an INSERT", rows)
	script := sync.OnceValue(func() string { // only if the case is run
		text := []byte("BEGIN;\n")
		for first := 1; first <= d.rows; first += rows {
			text = fmt.Appendf(text, "INSERT INTO target %s;\n", w.Values(first, min(first+rows-1, d.rows)))
		}
		return string(text) + "COMMIT;\n"
	})
	d.write = writes(script)
	c := s.byPsql(d, name, d.create(rig.Target), `\i `+sql.QuoteLiteral(d.path))
	c.sql, c.reads = "INSERT INTO target "+w.Values(1, 1)+" ...", ""
	c.work.Load = func(ctx context.Context, session rig.Session, client tamsim.Client) error {
		return rig.Psql(script())(ctx, session, client)
	}
	return c
}

func writes(text func() string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text())
		return err
	}
}

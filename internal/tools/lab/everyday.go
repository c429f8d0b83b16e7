package lab

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// A chore is work of the kind that users bring, one step away from the tables on
// which the designs were tuned. In the race, PostgreSQL's own clients send it.
type chore struct {
	benchCase
	client []string // psql or pgbench, and its arguments
	reads  string   // the file that a bulk load reads; "" if it is none, and so has no floor
}

func everyday(s *session) []plan {
	p := plan{contenders: s.copyDesigns(), explain: insertCounters}
	for _, c := range s.chores() {
		p.cases = append(p.cases, c.benchCase)
	}
	return []plan{p}
}

func (s *session) chores() []chore {
	return slices.Concat(s.orderLineChores(), s.copyChores(), s.statementChores())
}

// byPsql returns the chore of one psql command, whose case has the data's file.
func byPsql(d data, name, before, command string) chore {
	c := chore{
		benchCase: sqlCase(name, d.about, "", before, command), reads: d.path,
		client: []string{"psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-c", command},
	}
	c.rows, c.input = d.rows, d.write
	return c
}

func (s *session) orderLineChores() []chore {
	d := s.data(workload.OrderLines(), workload.CSV)
	create, load := d.create(rig.Target), d.copyInto(rig.Target)
	source := rig.SQL(d.create(rig.Source), d.copyInto(rig.Source))

	binaryFile := sql.QuoteLiteral(d.path+".binary") + " (FORMAT binary)"
	binary := byPsql(d, "lines/binary", create, "COPY target FROM "+binaryFile)
	binary.fixture, binary.reads = source.Then(rig.SQL("COPY source TO "+binaryFile, "DROP TABLE source")), d.path+".binary"

	computed := byPsql(d, "lines/create-as", "", "CREATE TABLE target AS SELECT orderkey, line, price * (1 - discount) AS net, "+
		"shipped + 30 AS due, left(comment, 10) AS remark FROM source WHERE quantity < 40")
	computed.fixture, computed.reads = source, ""

	index := byPsql(d, "lines/create-index", create+"; "+load, "CREATE INDEX ON target (comment)")
	index.reads = ""

	return []chore{
		byPsql(d, "lines/csv", create, load),
		byPsql(d, "lines/psql-copy", create, `\copy target FROM `+sql.QuoteLiteral(d.path)+" "+d.options),
		byPsql(d, "lines/partitions", create+inRanges("partkey", workload.Parts, 100), load),
		binary, computed, index,
	}
}

func (s *session) copyChores() []chore {
	articles := s.data(workload.Articles(), workload.CSV)

	narrow := s.data(workload.Narrow().WithRows(500_000), workload.CSV)
	narrow.about += ", and a primary key that defaults to gen_random_uuid()"
	uuid := byPsql(narrow, "uuid-default", "CREATE TABLE target (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), a int4, b int4)", narrow.copyInto("target (a, b)"))
	uuid.mayVary = true

	parents := s.scaled(20_000)
	children := s.data(workload.Children(parents), workload.CSV)
	foreign := byPsql(children, "foreign-key", children.create(rig.Target)+"; ALTER TABLE target ADD FOREIGN KEY (parent) REFERENCES parent", children.copyInto(rig.Target))
	foreign.fixture = rig.SQL("CREATE TABLE parent (id int4 PRIMARY KEY)", fmt.Sprintf("INSERT INTO parent SELECT g FROM generate_series(1, %d) g", parents))

	return []chore{byPsql(articles, "articles", articles.create(rig.Target), articles.copyInto(rig.Target)), uuid, foreign}
}

func (s *session) statementChores() []chore {
	const clients, row = 10, "INSERT INTO target VALUES (%s, 'one row a transaction')"
	each := s.scaled(2000)
	pgbench := chore{
		benchCase: benchCase{
			name: "pgbench", about: "10 clients, one row a transaction", sql: fmt.Sprintf(row, ":client_id"),
			rows: clients * each, transactions: clients * each,
			work: rig.Work{Before: rig.SQL("CREATE TABLE target (client int4, note text)"), Sessions: clients},
		},
		client: []string{"pgbench", "-n", "-M", "prepared", "-c", strconv.Itoa(clients), "-t", strconv.Itoa(each), "-f", s.input()},
	}
	pgbench.work.Load = rig.SQL(slices.Repeat([]string{fmt.Sprintf(row, "0")}, each)...)
	pgbench.input = writes(func() string { return pgbench.sql })
	return []chore{
		s.inserts("values", workload.OrderLines().WithRows(100_000), 1000),
		s.inserts("one-row", workload.Events().WithRows(20_000), 1),
		pgbench,
	}
}

// inserts returns the chore of a script that inserts a workload in one transaction,
// in VALUES lists of so many rows.
func (s *session) inserts(name string, w workload.Workload, rows int) chore {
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
	c := byPsql(d, name, d.create(rig.Target), `\i `+sql.QuoteLiteral(d.path))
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

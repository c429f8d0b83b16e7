package exec

import (
	"cmp"
	"fmt"
	"io"
	"os"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
)

func (st *State) planCopyTo(n *sql.Copy) (Plan, error) {
	source := n.Query
	if source == nil {
		switch t := st.Peek(n.Table); {
		case t == nil:
		case t.Sequence != nil:
			return Plan{}, pgerr.New(pgerr.WrongObjectType, `cannot copy from sequence "%s"`, t.Name)
		case t.PartitionKey != nil:
			return Plan{}, pgerr.New(pgerr.WrongObjectType, `cannot copy from partitioned table "%s"`, t.Name).
				WithHint("Try the COPY (SELECT ...) TO variant.")
		case t.View != nil && !t.View.Populated:
			return Plan{}, pgerr.New(pgerr.FeatureNotSupported, `cannot copy from unpopulated materialized view "%s"`, t.Name).
				WithHint(refreshHint)
		}
		source = SelectAll(n.Table)
	}
	q, err := st.PlanQuery(source)
	if err != nil {
		return Plan{}, err
	}
	options, err := copyOptions(n, pgcopy.To)
	if err != nil {
		return Plan{}, err
	}
	dst := &stream{ctx: st.Context}
	writer, err := pgcopy.NewWriter(dst, pgcopy.WriterConfig{
		Table: n.Table.Text, Desc: q.Desc, Columns: sql.Texts(n.Columns), Options: options, Zone: st.Settings.Zone,
		Writer: st.Settings.Writer, Convert: st.Settings.Convert, Serial: st.Settings.Workers() == 0,
		SIMD: st.SIMD, Counters: st.Counters, RowPerWrite: n.Stdio && st.Client.CopyRowPerWrite,
	})
	if err != nil {
		return Plan{}, err
	}

	dump := func(w io.Writer) error {
		dst.w = w
		for row, err := range q.Rows {
			if err == nil {
				err = writer.Write(row)
			}
			if err != nil {
				return cmp.Or(writer.Flush(), err) // an earlier row may have failed too
			}
			st.Counters.Rows++
		}
		return writer.Close()
	}
	return Plan{
		Run: func() (string, error) {
			err := st.withDestination(n, options, cmp.Or(len(n.Columns), q.Desc.Len()), dump)
			return CountTag("COPY", st.Counters.Rows), err
		},
		Explain: func() []string {
			lines := []string{"Write " + formatNames[options.Format]}
			if options.Format != pgcopy.Binary {
				lines[0] += fmt.Sprintf(" with the %s writer", st.Settings.Writer)
				lines = append(lines, fmt.Sprintf("  Convert: by %s", st.Settings.Convert))
			}
			return query.Under(append(lines, "  Workers: "+st.Settings.Text("tamsim.copy_workers")), q.Explain)
		},
	}, nil
}

func (st *State) withDestination(n *sql.Copy, options pgcopy.Options, columns int, dump func(io.Writer) error) error {
	if !n.Stdio {
		return st.withFile(n.File, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, "writing", func(f *os.File) error { return dump(f) })
	}
	w, err := st.Client.CopyOut(options.Format == pgcopy.Binary, columns)
	if err != nil {
		return err
	}
	return dump(w)
}

package dump

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

// extract is a table on its way into a file of COPY's text format. It has the
// columns whose values are in the dump, and its partitions' rows as its own.
type extract struct {
	Table
	from       *table
	columns    []column
	likenesses []likeness
}

// writeRows is the second pass.
func (s *schema) writeRows(ctx context.Context, path string, extracts []*extract) error {
	return readFile(ctx, path, func(f *file, statement string) error {
		if !strings.HasPrefix(statement, "COPY ") {
			return nil
		}
		p := parsePhrase(statement)[1:]
		from, names := s.tables[p.qualifiedName()], p.next().inner.names()
		for _, e := range extracts {
			if from.isPartOf(e.from) {
				return copyRows(f, names, e)
			}
		}
		_, err := f.rows(nil)
		return err
	})
}

// copyRows adds the rows of one COPY, whose columns have the given names, to e's file.
func copyRows(f *file, names []string, e *extract) error {
	var places []int
	for _, c := range e.columns {
		places = append(places, slices.Index(names, c.name))
	}
	if len(e.columns) == 0 || slices.Contains(places, -1) {
		return fmt.Errorf("the rows of %s do not have the columns that it declares", e.from.name)
	}
	out, err := os.OpenFile(e.File, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	_, err = f.rows(func(row []byte) error {
		fields := bytes.Split(row, []byte("\t"))
		switch {
		case !utf8.Valid(row):
			return fmt.Errorf("the rows of %s are not UTF-8; %s", e.from.name, howToDump)
		case len(fields) != len(names):
			return fmt.Errorf("a row of %s has %d fields for %d columns", e.from.name, len(fields), len(names))
		}
		line := w.AvailableBuffer()
		for i, like := range e.likenesses {
			if value := fields[places[i]]; like.convert == nil || string(value) == `\N` {
				line = append(line, value...)
			} else {
				line = like.convert(line, value)
			}
			line = append(line, '\t')
		}
		line[len(line)-1] = '\n'
		_, err := w.Write(line)
		return err
	})
	return errors.Join(err, w.Flush(), out.Close())
}

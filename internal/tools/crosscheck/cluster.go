package crosscheck

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/inspect"
	"github.com/tamsim/tamsim/wal"
)

// cluster is one side. Both answer the same SQL and keep the same files, so one
// piece of code reads either.
//
// Like a bufio.Scanner it keeps its first error, and what it returns after one is of
// no worth. So a comparison needs to look for an error only at its end.
type cluster struct {
	run func(copyOut io.Writer, statement string) error
	log inspect.Log // the data directory, and the script's stretch of its WAL
	err error
}

// ok notes an error, and reports whether there has been none.
func (c *cluster) ok(err error) bool {
	c.err = cmp.Or(c.err, err)
	return c.err == nil
}

func (c *cluster) exec(statement string) { c.ok(c.run(io.Discard, statement)) }

// value returns the value of an expression.
func (c *cluster) value(expression string) string {
	var text strings.Builder
	c.ok(c.run(&text, "COPY (SELECT "+expression+") TO STDOUT"))
	return strings.TrimSpace(text.String())
}

func (c *cluster) insertLSN() wal.LSN {
	lsn, err := inspect.ParseLSN(c.value("pg_current_wal_insert_lsn()"))
	c.ok(err)
	return lsn
}

// finish puts all that the script did on disk.
func (c *cluster) finish() {
	c.exec("RESET ALL") // a dump empties search_path, which would hide its tables from us
	c.log.End = c.insertLSN()
	c.exec("CHECKPOINT")
}

// rows yields a table's rows as COPY prints them.
func (c *cluster) rows(table string) iter.Seq[string] {
	return func(yield func(string) bool) {
		r, w := io.Pipe()
		go func() { w.CloseWithError(c.run(w, "COPY (SELECT * FROM "+sql.QuoteIdent(table)+") TO STDOUT")) }()
		for in := bufio.NewReader(r); ; {
			if line, err := in.ReadString('\n'); err != nil || !yield(line) {
				break
			}
		}
		_, err := io.Copy(io.Discard, r) // the session must be idle again
		c.ok(err)
	}
}

// regclass returns the literal that names a relation.
func regclass(relation string) string { return sql.QuoteLiteral(sql.QuoteIdent(relation)) }

// path returns where a relation's first file is.
func (c *cluster) path(relation string) string {
	return filepath.Join(c.log.Dir, c.value("pg_relation_filepath("+regclass(relation)+")"))
}

// pages yields the pages of a fork, each valid until the next. Only a map may be missing.
func (c *cluster) pages(path string, f fork) iter.Seq[*page.Page] {
	return func(yield func(*page.Page) bool) {
		var segments []io.Reader
		for name := path + f.suffix; ; name = path + f.suffix + "." + strconv.Itoa(len(segments)) {
			file, err := os.Open(name)
			if name != path && errors.Is(err, fs.ErrNotExist) || !c.ok(err) {
				break
			}
			defer func() { c.ok(file.Close()) }()
			segments = append(segments, file)
		}
		var p page.Page
		for in := io.MultiReader(segments...); ; {
			if _, err := io.ReadFull(in, p[:]); errors.Is(err, io.EOF) || !c.ok(err) || !yield(&p) {
				return
			}
		}
	}
}

// record is a WAL record, valid until the next.
type record struct {
	*wal.Record
	// Part is the index, sequence or partition of the table that it is about, or "".
	Part string `json:",omitempty"`
	// Hinted says that a reader's hint bits cost the page its image already.
	Hinted bool `json:",omitempty"`

	describer wal.Describer
}

// records yields the script's records about a table and its parts. The table may be "".
func (c *cluster) records(table string, parts ...string) iter.Seq[record] {
	const xlogRmgr, fpiForHint = 0, 0xA0
	const initFork = 3 // the empty copy of an unlogged relation, which we do not keep
	files := map[wal.FileNumber]string{}
	for _, part := range parts {
		files[c.fileNumber(part)] = part
	}
	if table != "" {
		files[c.fileNumber(table)] = ""
	}
	return func(yield func(record) bool) {
		hinted := map[uint32]bool{}
		for rec, err := range c.log.All() {
			if !c.ok(err) {
				return
			}
			if len(rec.Blocks) == 0 {
				continue
			}
			first := rec.Blocks[0]
			part, wanted := files[first.File]
			switch r := (record{rec, part, false, c.log.Records}); {
			case !wanted, first.Fork == initFork:
			case rec.Rmgr == xlogRmgr && rec.Info&0xF0 == fpiForHint:
				hinted[first.Block] = hinted[first.Block] || first.Fork == 0 && part == ""
			default:
				if part == "" {
					r.Hinted, hinted[first.Block] = hinted[first.Block], false
				}
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (c *cluster) fileNumber(relation string) wal.FileNumber {
	number, err := strconv.ParseUint(filepath.Base(c.path(relation)), 10, 32)
	if err != nil {
		c.ok(errors.New("it is not stored in a heap file"))
	}
	return wal.FileNumber(number)
}

package crosscheck

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// cluster is one side. Both answer the same SQL and keep the same files, so one
// piece of code reads either.
type cluster struct {
	dir        string
	session    session
	describer  wal.Describer
	start, end wal.LSN // of the script's WAL
}

type session interface {
	// value runs a statement, and returns its first field if it has one.
	value(ctx context.Context, query string) (string, error)
	copyTo(ctx context.Context, w io.Writer, statement string) error
}

type (
	sessionOf struct{ session *tamsim.Session }
	connOf    struct{ conn *pgconn.PgConn }
)

func (s sessionOf) value(ctx context.Context, query string) (string, error) {
	result, err := s.session.Exec(ctx, query)
	if len(result.Rows) == 0 {
		return "", err
	}
	return result.Rows[0][0], err
}

func (s sessionOf) copyTo(ctx context.Context, w io.Writer, statement string) error {
	return s.session.Run(ctx, statement, tamsim.Client{CopyOut: func(tamsim.CopyInfo) (io.Writer, error) { return w, nil }})
}

func (c connOf) value(ctx context.Context, query string) (string, error) {
	results, err := c.conn.Exec(ctx, query).ReadAll()
	if err != nil || len(results[0].Rows) == 0 {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

func (c connOf) copyTo(ctx context.Context, w io.Writer, statement string) error {
	_, err := c.conn.CopyTo(ctx, w, statement)
	return err
}

func (c *cluster) insertLSN(ctx context.Context) (wal.LSN, error) {
	text, err := c.session.value(ctx, "SELECT pg_current_wal_insert_lsn()")
	if err != nil {
		return 0, err
	}
	var high, low uint64
	_, err = fmt.Sscanf(text, "%X/%X", &high, &low)
	return wal.LSN(high<<32 | low), err
}

// finish puts all that the script did on disk.
func (c *cluster) finish(ctx context.Context) (err error) {
	_, err = c.session.value(ctx, "CHECKPOINT")
	if err == nil {
		c.end, err = c.insertLSN(ctx)
	}
	return err
}

// evidence is what one side has stored for one table.
type evidence struct {
	path    string // of the main fork's first segment
	records iter.Seq2[record, error]
}

// record is a WAL record, valid until the next.
type record struct {
	*wal.Record
	// Part is the index or sequence of the table that it is about, or "".
	Part string `json:",omitempty"`
	// Hinted says that a reader's hint bits cost the page its image already.
	Hinted bool `json:",omitempty"`

	describer wal.Describer
}

// evidence returns a relation's pages, and its records mixed with those of its parts.
func (c *cluster) evidence(ctx context.Context, relation string, parts ...string) (evidence, error) {
	names, last, err := c.locate(ctx, append(parts, relation))
	if err != nil {
		return evidence{}, err
	}
	names[last.number] = ""
	return evidence{last.path, c.records(names)}, nil
}

type file struct {
	number wal.FileNumber
	path   string
}

// locate returns the names of some relations by their files, and the file of the last.
func (c *cluster) locate(ctx context.Context, relations []string) (names map[wal.FileNumber]string, last file, err error) {
	names = map[wal.FileNumber]string{}
	for _, name := range relations {
		path, err := c.session.value(ctx, "SELECT pg_relation_filepath("+sql.QuoteLiteral(sql.QuoteIdent(name))+")")
		if err != nil {
			return nil, last, err
		}
		number, err := strconv.ParseUint(filepath.Base(path), 10, 32)
		if err != nil {
			return nil, last, errors.New("it is not stored in a heap file")
		}
		last = file{wal.FileNumber(number), filepath.Join(c.dir, path)}
		names[last.number] = name
	}
	return names, last, nil
}

func (t *twins) evidence(ctx context.Context, relation string, parts ...string) (ours, theirs evidence, err error) {
	ours, err = t.ours.evidence(ctx, relation, parts...)
	if err == nil {
		theirs, err = t.theirs.evidence(ctx, relation, parts...)
	}
	return ours, theirs, err
}

// records yields the records that the script wrote for some files, each with the
// name of its part.
func (c *cluster) records(parts map[wal.FileNumber]string) iter.Seq2[record, error] {
	const xlogRmgr, fpiForHint = 0, 0xA0
	const initFork = 3 // the empty copy of an unlogged relation, which we do not keep
	return sortCommitImages(func(yield func(record, error) bool) {
		hinted := map[uint32]bool{}
		err := c.readWAL(func(rec *wal.Record) bool {
			if len(rec.Blocks) == 0 {
				return true
			}
			first := rec.Blocks[0]
			part, wanted := parts[first.File]
			switch {
			case !wanted, first.Fork == initFork:
			case rec.Rmgr == xlogRmgr && rec.Info&0xF0 == fpiForHint:
				hinted[first.Block] = hinted[first.Block] || first.Fork == 0 && part == ""
			case part != "":
				return yield(record{rec, part, false, c.describer}, nil)
			default:
				defer delete(hinted, first.Block)
				return yield(record{rec, "", hinted[first.Block], c.describer}, nil)
			}
			return true
		})
		if err != nil {
			yield(record{}, err)
		}
	})
}

// sortCommitImages orders by relation the images that a commit logs under wal_level =
// minimal. The server takes its relations in the order of a hash table.
func sortCommitImages(records iter.Seq2[record, error]) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		var held []record
		release := func() bool {
			slices.SortStableFunc(held, func(a, b record) int { return cmp.Or(cmp.Compare(a.XID, b.XID), cmp.Compare(a.Part, b.Part)) })
			stopped := slices.ContainsFunc(held, func(r record) bool { return !yield(r, nil) })
			held = nil
			return !stopped
		}
		for r, err := range records {
			if err == nil && walrec.KindOf(r.Record) == walrec.PageImages && !r.Blocks[0].Standard {
				held = append(held, r.cloneImages())
			} else if !release() || !yield(r, err) {
				return
			}
		}
		release()
	}
}

func (r record) cloneImages() record {
	rec := *r.Record
	rec.Blocks = slices.Clone(rec.Blocks)
	for i := range rec.Blocks {
		rec.Blocks[i].Page = slices.Clone(rec.Blocks[i].Page)
	}
	r.Record = &rec
	return r
}

func (c *cluster) readWAL(visit func(*wal.Record) bool) error {
	codec, _ := c.describer.(wal.Codec)
	reader, err := wal.NewReader(wal.Config{FS: vfs.OS, Dir: filepath.Join(c.dir, "pg_wal"), Codec: codec}, c.start)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // it only read
	for {
		// The end may not be flushed, but the checkpoint's record before it is.
		rec, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || !visit(rec) || rec.End >= c.end {
			return err
		}
	}
}

// pages yields the pages of a fork, each valid until the next; none if there is
// no such fork.
func (e evidence) pages(suffix string) iter.Seq2[*page.Page, error] {
	return func(yield func(*page.Page, error) bool) {
		var p page.Page
		for segment, more := 0, true; more; segment++ {
			name := e.path + suffix
			if segment > 0 {
				name += "." + strconv.Itoa(segment)
			}
			f, err := os.Open(name)
			if errors.Is(err, fs.ErrNotExist) && (segment > 0 || suffix != "") {
				return
			}
			for in := bufio.NewReaderSize(f, 32*page.Size); err == nil && more; {
				_, err = io.ReadFull(in, p[:])
				if err == nil {
					more = yield(&p, nil)
				}
			}
			_ = f.Close() // it was only read
			if more && !errors.Is(err, io.EOF) {
				yield(nil, err)
				return
			}
		}
	}
}

// lines yields the lines of a file.
func lines(path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield("", err)
			return
		}
		defer func() { _ = f.Close() }() // it was only read
		for in := bufio.NewReader(f); ; {
			line, err := in.ReadString('\n')
			if errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// dump writes a table's rows to a file.
func (c *cluster) dump(ctx context.Context, table, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(f)
	err = c.session.copyTo(ctx, out, "COPY (SELECT * FROM "+sql.QuoteIdent(table)+") TO STDOUT")
	return errors.Join(err, out.Flush(), f.Close())
}

package inspect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Log is a stretch of a write-ahead log.
type Log struct {
	Dir        string  // a data directory, or its pg_wal
	Start, End wal.LSN // of the records that start from here, and before here; 0 is no bound
	Exact      bool    // Start is where a record starts, or the one before it ends
	Limit      int     // at most so many records; 0 is no limit
	Records    wal.Describer
}

// ParseLSN reads a position in the form 0/1000028.
func ParseLSN(text string) (wal.LSN, error) {
	highText, lowText, _ := strings.Cut(text, "/")
	high, highErr := strconv.ParseUint(highText, 16, 32)
	low, lowErr := strconv.ParseUint(lowText, 16, 32)
	if highErr != nil || lowErr != nil {
		return 0, fmt.Errorf("invalid WAL location %q: the form is 0/1000028", text)
	}
	return wal.LSN(high<<32 | low), nil
}

// All yields the records, each valid until the next. Unless Exact, it reads from the
// oldest, so that Start need not be just where one begins.
func (l Log) All() iter.Seq2[*wal.Record, error] {
	return func(yield func(*wal.Record, error) bool) {
		dir, from := l.Dir, wal.LSN(0)
		if _, err := os.Stat(filepath.Join(dir, "pg_wal")); err == nil {
			dir = filepath.Join(dir, "pg_wal")
		}
		if l.Exact {
			from = l.Start
		}
		codec, _ := l.Records.(wal.Codec)
		reader, err := wal.NewReader(wal.Config{FS: vfs.OS, Dir: dir, Codec: codec}, from)
		if err != nil {
			yield(nil, err)
			return
		}
		for {
			r, err := reader.Next()
			if errors.Is(err, io.EOF) || err == nil && l.End != 0 && r.LSN >= l.End {
				return
			}
			if err == nil && r.LSN < l.Start {
				continue
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// each visits the records, up to the limit.
func (l Log) each(ctx context.Context, visit func(*wal.Record) error) error {
	count := 0
	for r, err := range l.All() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return pgerr.From(err)
		}
		count++
		if err := visit(r); err != nil || count == l.Limit {
			return err
		}
	}
	return nil
}

// PrintRecords writes a line for each record.
func (l Log) PrintRecords(ctx context.Context, w io.Writer) error {
	const layout = "%-10v %6v %6v  %-27s %s"
	out := bufio.NewWriter(w)
	heading := fmt.Sprintf(layout, "lsn", "xid", "length", "kind", "details") + "\n"
	err := l.each(ctx, func(r *wal.Record) error {
		line := fmt.Sprintf(layout, r.LSN, r.XID, r.Length, l.Records.Kind(r), l.details(r))
		_, err := fmt.Fprintf(out, "%s%s\n", heading, strings.TrimRight(line, " "))
		heading = ""
		return err
	})
	return cmp.Or(err, out.Flush())
}

func (l Log) details(r *wal.Record) string {
	var parts []string
	if d, err := l.Records.Describe(r); err != nil {
		parts = append(parts, "malformed")
	} else if d.Summary != "" {
		parts = append(parts, d.Summary)
	}
	for _, b := range r.Blocks {
		part := fmt.Sprintf("file %d%s block %d", b.File, forkSuffix(b.Fork), b.Block)
		if b.ImageLength > 0 {
			part += fmt.Sprintf(" (image of %d bytes)", b.ImageLength)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func forkSuffix(fork wal.Fork) string {
	if suffixes := []string{"", "_fsm", "_vm", "_init"}; int(fork) < len(suffixes) {
		return suffixes[fork]
	}
	return fmt.Sprintf("_fork%d", fork)
}

type total struct{ records, bytes, images, imageBytes int }

func (t total) plus(r *wal.Record) total {
	t.records++
	t.bytes += r.Length
	for _, b := range r.Blocks {
		t.images += min(b.ImageLength, 1)
		t.imageBytes += b.ImageLength
	}
	return t
}

// PrintTotals writes a line for each kind of record, the bulkiest first. If the
// log is damaged, the totals are those of the records before the damage.
func (l Log) PrintTotals(ctx context.Context, w io.Writer) error {
	var all total
	byKind := map[string]total{}
	err := l.each(ctx, func(r *wal.Record) error {
		name := l.Records.Kind(r)
		byKind[name] = byKind[name].plus(r)
		all = all.plus(r)
		return nil
	})
	if err != nil && all.records == 0 {
		return err
	}
	names := slices.SortedFunc(maps.Keys(byKind), func(a, b string) int {
		return cmp.Or(byKind[b].bytes-byKind[a].bytes, strings.Compare(a, b))
	})
	byKind["total"] = all

	const layout = "%-28s %9v %11v %7v %7v %12v\n"
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, layout, "kind", "records", "bytes", "share", "images", "image bytes")
	for _, name := range append(names, "total") {
		t := byKind[name]
		share := fmt.Sprintf("%.1f%%", 100*float64(t.bytes)/float64(max(all.bytes, 1)))
		fmt.Fprintf(out, layout, name, t.records, t.bytes, share, t.images, t.imageBytes)
	}
	return cmp.Or(err, out.Flush())
}

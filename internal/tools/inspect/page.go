package inspect

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/wal"
)

// Print writes the page's header, a map of its bytes, and its items. With a
// desc it decodes the tuples' values; with nil it shows their bytes.
func (b *Block) Print(w io.Writer, desc *slot.Desc) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if b.Page == (page.Page{}) {
		fmt.Fprintf(out, "Block %d is all zero: the file was extended, and the page never used.\n", b.Number)
		return out.Flush()
	}
	fmt.Fprintf(out, "Block %d\n\n", b.Number)
	b.printHeader(out)
	fmt.Fprintln(out)
	b.printMap(out)
	if btree.IsNode(&b.Page) {
		b.printNode(out, desc)
		return out.Flush()
	}
	if b.Page.Items() > 0 {
		fmt.Fprintln(out)
		b.printItems(out, desc)
	}
	if special := b.Page.Special(); special < page.Size && special >= b.Page.Upper() {
		fmt.Fprintln(out, "\nThis is not a heap page: it has a special area.")
	} else if faults := b.Page.Verify(); len(faults) > 0 {
		fmt.Fprintln(out, "\nThe page is damaged:")
		for _, fault := range faults {
			fmt.Fprintf(out, "  %v\n", fault)
		}
	}
	return out.Flush()
}

func (b *Block) printHeader(w io.Writer) {
	p := &b.Page
	fmt.Fprintf(w, "lsn\t%v\tend of the last WAL record that changed the page\n", wal.LSN(p.LSN()))
	fmt.Fprintf(w, "checksum\t0x%04X\t%s\n", p.Checksum(), b.checksumVerdict())
	fmt.Fprintf(w, "flags\t0x%04X\t%s\n", p.Flags(), bitNames(p.Flags(), "has free line pointers", "full", "all visible"))
	if b.isMetapage() {
		fmt.Fprintf(w, "lower\t%d\tend of the metadata\n", p.Lower())
	} else {
		fmt.Fprintf(w, "lower\t%d\tline pointers: %d\n", p.Lower(), p.Items())
	}
	fmt.Fprintf(w, "upper\t%d\tfree bytes: %d\n", p.Upper(), max(p.Upper()-p.Lower(), 0))
	fmt.Fprintf(w, "special\t%d\tend of the tuples\n", p.Special())
	fmt.Fprintf(w, "version\t0x%04X\tpage size %d, layout %d\n", p.Version(), p.Version()&0xFF00, p.Version()&0xFF)
	fmt.Fprintf(w, "prune xid\t%d\n", p.PruneXID())
}

func (b *Block) checksumVerdict() string {
	if b.InMemory {
		return "computed when the page is written"
	}
	switch want := checksum.Page(b.Page[:], b.Number, simd.Auto); b.Page.Checksum() {
	case want:
		return "correct"
	case 0:
		return "not set"
	default:
		return fmt.Sprintf("WRONG: the page's bytes give 0x%04X", want)
	}
}

// bitNames lists the flags that are set, given the name of each from the lowest.
func bitNames(flags uint16, all ...string) string {
	var names []string
	for bit, name := range all {
		if flags>>bit&1 != 0 {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// The map has a character for every 8 bytes, the alignment of tuples.
const (
	cellSize    = 8
	cellsPerRow = 64
	legend      = "P page header  L line pointers  . free  h tuple header  # data  S special"
)

// cells returns a character for each field that starts a cell.
func (b *Block) cells() (cells []byte) {
	for i, part := range decode.Page(&b.Page, b.Number, nil, nil) {
		for _, f := range part.Fields {
			mark := byte('#')
			switch {
			case i == 0:
				mark = 'P'
			case f.Name == "line pointer":
				mark = 'L'
			case f.At >= b.Page.Special():
				mark = 'S'
			case f.Role == decode.Free:
				mark = '.'
			case f.Role == decode.Header && decode.HoldsRows(&b.Page):
				mark = 'h'
			}
			for len(cells)*cellSize < f.At+f.Size {
				cells = append(cells, mark)
			}
		}
	}
	return cells
}

// printMap draws the page.
func (b *Block) printMap(w io.Writer) {
	var rows []string
	for row := range slices.Chunk(b.cells(), cellsPerRow) {
		rows = append(rows, string(row))
	}
	printFolded(w, rows)
	fmt.Fprintf(w, "      A character is %d bytes.\n      %s\n", cellSize, legend)
}

// printFolded writes rows that share a page's bytes evenly, each after its offset. As
// in a hex dump, a star stands for repeated rows.
func printFolded(w io.Writer, rows []string) {
	starred := false
	for i, row := range rows {
		repeated := i > 0 && i < len(rows)-1 && row == rows[i-1]
		if !repeated {
			fmt.Fprintf(w, "%4d  %s\n", i*page.Size/len(rows), row)
		} else if !starred {
			fmt.Fprintln(w, "   *")
		}
		starred = repeated
	}
}

func (b *Block) printItems(w io.Writer, desc *slot.Desc) {
	fmt.Fprintln(w, "item\toffset\tlength\txmin\txmax\tcid\tctid\tinfomask\tdata")
	for n := 1; n <= b.Page.Items(); n++ {
		item, t := b.Page.Item(n), slot.Tuple(b.Page.Tuple(n))
		fmt.Fprintf(w, "%d\t%d\t%d\t", n, item.Offset(), item.Length())
		if t == nil || !decode.HoldsRows(&b.Page) {
			fmt.Fprintf(w, "\t\t\t\t\t(%v)\n", item.State())
			continue
		}
		fmt.Fprintf(w, "%d\t%d\t%d\t%v\t0x%04X\t%s\n", t.Xmin(), t.Xmax(), t.CID(), t.TID(), t.Infomask(), b.verdict(t)+describeTuple(t, desc))
	}
}

func describeTuple(t slot.Tuple, desc *slot.Desc) string {
	data := decode.Hex(t[min(t.Hoff(), len(t)):])
	switch _, values, err := decode.Values(t, desc); {
	case desc == nil:
		return data
	case err != nil:
		return fmt.Sprintf("%s (%s)", data, pgerr.From(err).Message)
	default:
		return strings.Join(values, " | ")
	}
}

// verdict marks a row whose insert has not committed. An abort changes no page:
// the row stays as it was, and only its xmin's status says that it is dead.
func (b *Block) verdict(t slot.Tuple) string {
	const (
		hintCommitted, hintAborted = 0x0100, 0x0200
		firstNormalXID             = 3
	)
	fate := tam.Committed
	switch {
	case t.Infomask()&hintCommitted != 0:
	case t.Infomask()&hintAborted != 0:
		fate = tam.Aborted
	case b.Fate != nil && t.Xmin() >= firstNormalXID:
		fate = b.Fate(tam.XID(t.Xmin()))
	}
	switch fate {
	case tam.Committed:
		return ""
	case tam.Aborted:
		return "(aborted) "
	}
	return "(no commit recorded) "
}

// PrintHex writes the page's bytes, sixteen a line, each line with its offset
// and what starts in it. A star stands for repeated lines.
func (b *Block) PrintHex(w io.Writer) error {
	const width = 16
	starts := map[int][]string{0: {"page header"}}
	items := b.Page.Items()
	if b.isMetapage() {
		starts[page.HeaderSize/width] = []string{"metadata"}
		items = 0
	} else if items > 0 {
		starts[page.HeaderSize/width] = []string{"line pointers"}
	}
	for n := items; n >= 1; n-- {
		if item := b.Page.Item(n); item.Length() > 0 {
			line := item.Offset() / width
			starts[line] = append(starts[line], fmt.Sprintf("item %d at %d", n, item.Offset()))
		}
	}
	var rows []string
	for line := range slices.Chunk(b.Page[:], width) {
		dump := strings.TrimSpace(strings.TrimPrefix(hex.Dump(line), "00000000"))
		rows = append(rows, strings.TrimSpace(dump+"  "+strings.Join(starts[len(rows)], ", ")))
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out)
	printFolded(out, rows)
	return out.Flush()
}

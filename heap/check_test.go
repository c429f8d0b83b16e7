package heap_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

// resealed makes an edit that the checksum does not give away.
func resealed(edit func(*page.Page)) func(*page.Page) {
	return func(p *page.Page) {
		edit(p)
		p.SetChecksum(checksum.Page(p[:], 1, simd.Auto))
	}
}

func TestCheckFindings(t *testing.T) {
	for _, c := range []struct {
		path string
		edit func(*page.Page)
		want string
	}{
		{"base/200", flipBit, "base/200, block 1: calculated checksum"},
		{"base/201", flipBit, "base/201, block 1: calculated checksum"},
		{"base/200", resealed(func(p *page.Page) { p[13] = 0x7F }), "block 1: corrupted page pointers"},
		{"base/200", resealed(func(p *page.Page) { p[page.HeaderSize] ^= 1 }), "item 1: corrupted line pointer"},
		{"base/200", resealed(func(p *page.Page) { p.SetLSN(1 << 40) }), "beyond the end of the WAL"},
		{"base/200", resealed(func(p *page.Page) { p.SetAllVisible(true) }), "item 1: the page is all-visible"},
		{"base/200", resealed(func(p *page.Page) { p.Tuple(2)[16] = 9 }), "item 2: ctid is (1,9)"},
		{"base/200", resealed(func(p *page.Page) { p.Tuple(2)[4] = 9 }), "item 2: xmax 9"},
		{"base/200", resealed(func(p *page.Page) { p.Tuple(2)[18] = 7 }), "item 2: tuple has 7 columns"},
		{"base/201", resealed(func(p *page.Page) { p.Tuple(1)[24]++ }), "missing chunk number"},
	} {
		findings := damaged(t, c.path, c.edit).check(notes)
		if !slices.ContainsFunc(findings, func(f string) bool { return strings.Contains(f, c.want) }) {
			t.Errorf("got %q, want %q among them", findings, c.want)
		}
	}
}

func TestCheckReportsAMissingFile(t *testing.T) {
	w := newWorld(t, vfs.NewMem(), 16)
	w.must(w.am.Drop(notes.File))
	if got := w.check(notes); !slices.Equal(got, []string{"base/200: the file is missing"}) {
		t.Errorf("got %q", got)
	}
}

func TestExportHoldsLiveRowsFrozen(t *testing.T) {
	w := newWorld(t, vfs.NewMem(), 16)
	_, err := w.insert(w.statement(), narrow, bulkCopy, narrowRows(1000))
	w.must(err)
	w.load(narrow, bulkCopy, narrowRows(300))
	var file bytes.Buffer
	w.must(w.am.(tam.Exporter).Export(w.statement(), narrow, &file))

	var items []int
	for block := uint32(0); file.Len() > 0; block++ {
		p := (*page.Page)(file.Next(page.Size))
		last := slot.Tuple(p.Tuple(p.Items()))
		if p.LSN() != 0 || p.Checksum() != checksum.Page(p[:], block, simd.Auto) || p.Verify() != nil ||
			last.Infomask() != slot.XminFrozen|slot.XmaxInvalid || last.TID() != (slot.TID{Block: block, Offset: uint16(p.Items())}) {
			t.Errorf("block %d is not sealed and frozen", block)
		}
		items = append(items, p.Items())
	}
	if !slices.Equal(items, []int{226, 74}) {
		t.Errorf("the pages hold %v rows, want 226 and 74", items)
	}
}

func TestExportRefusesOutOfLineValues(t *testing.T) {
	w := newWorld(t, vfs.NewMem(), 16)
	w.load(notes, single, append(noteRows(seeded(1), 0, 3000, 300), noteRows(seeded(1), 3000, 5, 9000)...))
	var file bytes.Buffer
	wantError(t, w.am.(tam.Exporter).Export(w.statement(), notes, &file), pgerr.FeatureNotSupported, "out-of-line")
	if file.Len() > 0 {
		t.Errorf("%d bytes were written before the refusal", file.Len())
	}
}

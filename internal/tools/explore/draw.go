package explore

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/wal"
)

// maxJSON leaves room under 5 MB for the script, the style and the SQL.
const maxJSON = 4_500_000

// drawer turns scenes into steps. Only a scene that survives folding is worth
// the decoding.
type drawer struct {
	*tables
	shown   map[pageID]*page.Page // each page as the reader last saw it
	records map[*logged]ref[walView]
}

// drawFrames fills in a lesson's steps and frames, and reports whether all fit.
func (r *Recording) drawFrames(l *lesson, moments [2][]*moment) (whole bool) {
	var drawers [2]*drawer
	for side := range drawers {
		drawers[side] = &drawer{tables: &r.tables, shown: map[pageID]*page.Page{}, records: map[*logged]ref[walView]{}}
		l.Runs[side].Steps = []step{{Counts: make([]int64, len(l.Counters))}}
	}
	for _, p := range fold(align(moments[0], moments[1]), moments) {
		tablesBefore, runs := r.tables, l.Runs
		f := frame{Folded: p.folded}
		for side, at := range p.moments {
			if at >= 0 {
				m := moments[side][at]
				s := drawers[side].step(m, p)
				r.stepBytes += len(marshal(s)) + len(marshal(f))
				runs[side].Steps = append(runs[side].Steps, s)
				f.Row = max(f.Row, m.row)
			}
			f.Steps[side] = len(runs[side].Steps) - 1
		}
		if r.stepBytes+r.size() > maxJSON {
			r.tables = tablesBefore
			return false
		}
		l.Runs, l.Frames = runs, append(l.Frames, f)
	}
	return true
}

func (d *drawer) step(m *moment, p pairing) step {
	s := step{caption: m.caption, Statement: m.statement, Counts: m.counts, Log: d.log(&m.scene), Down: m.down}
	if p.folded > 0 {
		s.Says = fmt.Sprintf("The same happens %s more times. Those %s are folded into this one, which shows where they end.",
			commas(p.times), plural(p.folded, "step"))
	}
	if m.input != nil {
		s.Input = d.Inputs.add(*m.input)
	}
	if m.held != nil || m.buffers != nil {
		h := d.holding(m.held, m.buffers)
		if m.total != nil {
			h.Buffers = append(slices.Clip(h.Buffers), *m.total)
		}
		s.Holding = d.Holdings.add(h)
	}
	if m.page != nil {
		s.Page, s.Changed = d.Pages.add(d.pageView(m.page)), d.changed(m.page, p.folded > 0)
	}
	for _, c := range m.copies {
		s.Copies = append(s.Copies, d.Copies.add(c))
	}
	if m.tree != nil {
		s.Tree = d.Trees.add(*m.tree)
	}
	return s
}

func (d *drawer) parts(parts []decode.Part) []ref[partView] {
	var refs []ref[partView]
	for _, p := range parts {
		view := partView{Name: p.Name, At: p.At}
		if p.Fields[0].Role != decode.Free || bytes.Count(p.Bytes, []byte{0}) < len(p.Bytes) {
			view.Hex = hex.EncodeToString(p.Bytes)
		}
		for _, f := range p.Fields {
			view.Fields = append(view.Fields, d.Fields.add(fieldView{d.Meanings.add(f.Meaning), f.Size, f.Value}))
		}
		refs = append(refs, d.Parts.add(view))
	}
	return refs
}

const shownValues = 8

func (d *drawer) holding(row *heldRow, buffers []rowBuffer) holding {
	h := holding{Buffers: buffers}
	if row == nil {
		return h
	}
	h.Row, h.Arrived = row.number, asTuple
	if row.virtual {
		h.Arrived = asValues
	}
	if (h.Arrived == asTuple || row.kept == asTuple) && len(row.tuple) <= page.Size {
		h.Tuple = d.parts([]decode.Part{decode.Tuple(row.tuple, row.desc)})[0]
		if h.Arrived == asTuple && row.kept != asValues {
			return h
		}
	}
	_, stored, _ := decode.Values(row.tuple, row.desc)
	h.More = max(len(stored)-shownValues, 0)
	for i, text := range stored[:len(stored)-h.More] {
		h.Values = append(h.Values, value{row.desc.Column(i).Name, text})
	}
	return h
}

func (d *drawer) pageView(v *version) pageView {
	view := pageView{
		Name: v.name(), State: v.state, Parts: d.parts(decode.Page(v.bytes, v.block, v.rel.desc, v.rel.key)),
		Checksum: fmt.Sprintf("0x%04X", checksum.Page(v.bytes[:], v.block, simd.Auto)),
	}
	for _, sum := range checksum.Lanes(v.bytes[:]) {
		view.Lanes = append(view.Lanes, fmt.Sprintf("%08x", sum))
	}
	return view
}

// changed returns the bytes to mark: none if the page stays as it was a step
// ago, and after a fold all that the folded steps changed.
func (d *drawer) changed(v *version, folded bool) []span {
	shown := d.shown[v.pageID]
	d.shown[v.pageID] = v.bytes
	switch {
	case folded && shown != nil:
		return changes(shown, v.bytes)
	case shown == v.bytes || v.before == nil:
		return nil
	}
	return changes(v.before.bytes, v.bytes)
}

const shownRecords = 16

func (d *drawer) log(s *scene) logStrip {
	first := min(max(len(s.log)-shownRecords, 0), s.current)
	strip := logStrip{Earlier: first, Current: s.current - first, Flushed: s.flushed.String()}
	for _, l := range s.log[first:min(first+shownRecords, len(s.log))] {
		state := "flushed"
		switch {
		case l.end > s.flushed && s.down:
			state = "lost"
		case l.end > s.flushed:
			state = "in memory"
		case l.lsn >= s.replayed[0] && l.lsn <= s.replayed[1]:
			state = "replayed"
		}
		if d.records[l] == 0 {
			d.records[l] = d.Records.add(d.walView(l))
		}
		strip.Entries = append(strip.Entries, logEntry{d.records[l], state})
	}
	return strip
}

func (d *drawer) walView(l *logged) walView {
	record, _ := wal.Decode(l.raw) // the recorder kept it because it decodes
	parts := decode.Record(l.raw, record, l.describer, l.target.desc)
	return walView{l.name, l.lsn.String(), len(l.raw), bytesOf(parts, decode.Data), bytesOf(parts, decode.Image), d.parts(parts)}
}

// changes returns where a page differs from what it was. Space that was free
// and is now taken counts whole, though some of its bytes were zero and still are.
func changes(before, after *page.Page) []span {
	lower, upper := before.Lower(), before.Upper()
	if before.IsNew() {
		lower, upper = 0, page.Size
	}
	var spans []span
	for at := range after {
		taken := at >= lower && at < upper && (at < after.Lower() || at >= after.Upper()) && !after.IsNew()
		switch n := len(spans); {
		case !taken && before[at] == after[at]:
		case n > 0 && spans[n-1][1] == at:
			spans[n-1][1]++
		default:
			spans = append(spans, span{at, at + 1})
		}
	}
	return spans
}

// bytesOf returns how many bytes of the parts have a role.
func bytesOf(parts []decode.Part, role decode.Role) (size int) {
	for _, p := range parts {
		for _, f := range p.Fields {
			if f.Role == role {
				size += f.Size
			}
		}
	}
	return size
}

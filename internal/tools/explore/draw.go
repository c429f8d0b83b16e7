package explore

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

// maxJSON leaves room under 5 MB for the script, the style and the glossary.
const maxJSON = 4_800_000

// drawer turns a lesson's scenes into steps.
type drawer struct {
	r        *Recording
	counters []string
	moments  [2][]*moment
	folds    []closedFold // in the order in which they get room
	pages    map[drawnPage]ref[pageView]
	records  map[*logged]ref[walView]
	cut      map[drawnPart]ref[partView]
}

// closedFold is a frame whose inner frames are yet to be drawn.
type closedFold struct {
	frame *frame
	inner []pairing
	since [2]int // each design's last moment before them
}

// drawFrames fills in a lesson's frames, and reports whether all fit. The steps
// within folds get what room is left then.
func (r *Recording) drawFrames(l *lesson, moments [2][]*moment) (whole bool) {
	d := &drawer{
		r: r, counters: l.Counters, moments: moments,
		pages: map[drawnPage]ref[pageView]{}, records: map[*logged]ref[walView]{}, cut: map[drawnPart]ref[partView]{},
	}
	r.size += len(marshal(l))
	l.Frames, whole = d.frames(fold(align(moments[0], moments[1]), moments), [2]int{-1, -1})
	for i, room := 0, whole; room && i < len(d.folds); i++ {
		f := d.folds[i]
		f.frame.Inner, room = d.frames(f.inner, f.since)
	}
	return whole
}

// frames draws pairings while they fit. Once one does not, nothing more does.
func (d *drawer) frames(pairings []pairing, since [2]int) (frames []*frame, whole bool) {
	for _, p := range pairings {
		shared := d.r.Shared
		f := &frame{Folded: p.folded}
		if p.folded > 0 {
			d.folds = append(d.folds, closedFold{f, p.inner, since})
		}
		for side, at := range p.moments {
			if at >= 0 {
				m := d.moments[side][at]
				f.Steps[side], f.Row = d.step(m, d.moments[side][:since[side]+1], p), max(f.Row, m.number)
				since[side] = at
			}
		}
		d.r.size += len(marshal(f)) + len(`,"inner":[]`)
		if d.r.size > maxJSON {
			d.r.Shared = shared
			return frames, false
		}
		frames = append(frames, f)
	}
	return frames, true
}

// step draws a moment for a reader who has seen the earlier ones.
func (d *drawer) step(m *moment, earlier []*moment, p pairing) *step {
	s := &step{
		caption: m.caption, Statement: share(d.r, m.text), Message: m.message,
		Failed: m.kind == statementFails, Counts: m.counts.of(d.counters), Log: d.log(&m.scene), Down: m.down,
	}
	if slices.Contains(d.counters, "pins") {
		s.Also = also(m, earlier, p.folded > 0)
	}
	if p.folded > 0 {
		s.Says = fmt.Sprintf("The same happens %s more times. Those %s are folded into this one, which shows where they end.",
			commas(p.times), plural(p.folded, "step"))
	}
	if m.input != nil {
		s.Input = share(d.r, *m.input)
	}
	if m.held != nil || m.buffers != nil {
		s.Holding = share(d.r, d.holding(&m.scene))
	}
	if m.page != nil {
		s.Page, s.Changed = d.page(m.page, m.aborted), changed(m.page, earlier, p.folded > 0)
	}
	for _, c := range m.copies {
		if either := cmp.Or(c.memory, c.disk); either != nil {
			s.Copies = append(s.Copies, share(d.r, copiesView{
				either.name(), c.memory != nil && c.memory.state == dirty,
				summarize(c.memory, m.aborted), summarize(c.disk, m.aborted),
			}))
		}
	}
	if m.tree != nil {
		s.Tree = share(d.r, *m.tree)
	}
	return s
}

// drawnPart tells parts apart. Most of a page's are those of its last version.
type drawnPart struct {
	of          *relation
	name, bytes string
	at          int
}

func (d *drawer) parts(parts []decode.Part, of *relation) (refs []ref[partView]) {
	for _, p := range parts {
		key := drawnPart{of, p.Name, string(p.Bytes), p.At}
		if of == nil || d.cut[key] == 0 {
			view := partView{Name: p.Name, At: p.At}
			if p.Fields[0].Role != decode.Free || bytes.Count(p.Bytes, []byte{0}) < len(p.Bytes) {
				view.Hex = hex.EncodeToString(p.Bytes)
			}
			for _, f := range p.Fields {
				view.Fields = append(view.Fields, share(d.r, fieldView{share(d.r, f.Meaning), f.Size, f.Value}))
			}
			d.cut[key] = share(d.r, view)
		}
		refs = append(refs, d.cut[key])
	}
	return refs
}

func (d *drawer) holding(s *scene) holding {
	const shownValues = 8
	h, row := holding{Buffers: s.buffers}, s.held
	if s.total != nil {
		h.Buffers = append(slices.Clip(h.Buffers), *s.total)
	}
	if row == nil {
		return h
	}
	h.Row, h.Virtual = s.number, row.virtual
	if (!row.virtual || row.reshaped) && len(row.tuple) <= page.Size {
		h.Tuple = d.parts([]decode.Part{decode.Tuple(row.tuple, row.desc)}, nil)[0]
	}
	if h.Tuple == 0 || row.reshaped {
		_, stored, _ := decode.Values(row.tuple, row.desc)
		h.More = max(len(stored)-shownValues, 0)
		for i, text := range stored[:len(stored)-h.More] {
			h.Values = append(h.Values, [2]string{row.desc.Column(i).Name, text})
		}
	}
	return h
}

// drawnPage tells the pictures of pages apart.
type drawnPage struct {
	version
	aborted int // transactions
}

func (d *drawer) page(v *version, aborted []uint32) ref[pageView] {
	key := drawnPage{*v.unchanged(), len(aborted)}
	if d.pages[key] == 0 {
		view := pageView{
			Name: v.name(), State: v.state, Parts: d.parts(decode.Page(v.bytes, v.block, v.rel.desc, v.rel.key), v.rel), Dead: deadTuples(v, aborted),
			Checksum: fmt.Sprintf("0x%04X", checksum.Page(v.bytes[:], v.block, simd.Auto)),
		}
		for _, sum := range checksum.Lanes(v.bytes[:]) {
			view.Lanes = append(view.Lanes, fmt.Sprintf("%08x", sum))
		}
		d.pages[key] = share(d.r, view)
	}
	return d.pages[key]
}

// deadTuples returns the offsets of the tuples that aborted transactions left on a page.
func deadTuples(v *version, aborted []uint32) (offsets []int) {
	for n := 1; v.rel.desc != nil && n <= v.bytes.Items(); n++ {
		at := v.bytes.Item(n).Offset()
		if at+slot.TupleHeaderSize <= page.Size && slices.Contains(aborted, slot.Tuple(v.bytes[at:]).Xmin()) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}

func summarize(v *version, aborted []uint32) *summary {
	if v == nil {
		return nil
	}
	holds := plural(v.bytes.Items(), "tuple")
	switch dead := len(deadTuples(v, aborted)); {
	case v.rel.key != nil && v.block == 0:
		holds = "the metapage"
	case v.rel.key != nil:
		holds = plural(v.bytes.Items()+1-btree.Node{Page: v.bytes}.First(), "key")
	case dead > 0:
		holds += fmt.Sprintf(", %d rolled back", dead)
	}
	return &summary{holds, page.Size - v.bytes.FreeSpace(), wal.LSN(v.bytes.LSN()).String()}
}

// changed returns the bytes to mark: none if the page stays as the reader last saw
// it, and after a fold all that the folded steps changed.
func changed(v *version, earlier []*moment, folded bool) []span {
	for _, m := range slices.Backward(earlier) {
		if m.page != nil && m.page.pageID == v.pageID && (folded || m.page.bytes == v.bytes) {
			return changes(m.page.bytes, v.bytes)
		}
		if !folded {
			break
		}
	}
	if v.before == nil {
		return nil
	}
	return changes(v.before.bytes, v.bytes)
}

func (d *drawer) log(s *scene) logStrip {
	const shownRecords = 16
	first := min(max(len(s.log)-shownRecords, 0), s.current)
	strip := logStrip{Earlier: first, Current: s.current - first, Flushed: s.flushed.String()}
	for _, l := range s.log[first:min(first+shownRecords, len(s.log))] {
		state := "f"
		switch {
		case l.end > s.flushed && s.down:
			state = "l"
		case l.end > s.flushed:
			state = "m"
		case l.lsn >= s.replayed[0] && l.lsn <= s.replayed[1]:
			state = "r"
		}
		if d.records[l] == 0 {
			d.records[l] = share(d.r, d.walView(l))
		}
		strip.Records, strip.States = append(strip.Records, d.records[l]), strip.States+state
	}
	return strip
}

func (d *drawer) walView(l *logged) walView {
	record, _ := wal.Decode(l.raw) // the recorder kept it because it decodes
	parts := decode.Record(l.raw, record, l.describer, l.target.desc)
	roles := map[decode.Role]int{}
	for _, p := range parts {
		for _, f := range p.Fields {
			roles[f.Role] += f.Size
		}
	}
	return walView{l.name, l.lsn.String(), len(l.raw), roles, d.parts(parts, nil)}
}

// changes returns where a page differs from what it was. Space that was free
// and is now taken counts whole, though some of its bytes were zero and still are.
func changes(before, after *page.Page) (spans []span) {
	lower, upper := before.Lower(), before.Upper()
	if before.IsNew() {
		lower, upper = 0, page.Size
	}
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

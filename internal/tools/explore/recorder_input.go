package explore

import (
	"encoding/hex"
	"fmt"
	"math/bits"

	"github.com/tamsim/tamsim/internal/base/event"
)

// The picture of the input has so many lines, of a mask's width each.
const (
	inputWidth = 64
	inputLines = 5
)

// The letters of input.How. A capital marks the first byte of a turn.
const (
	notYet      = ' '
	singly      = 's'
	vectorStart = 'V'
	inVector    = 'v'
	blockStart  = 'M'
	inBlock     = 'm'
)

// scanned is a statement's input so far, and how each byte was scanned.
type scanned struct {
	text, how []byte
	steps     int
}

// shownScans is how many of a scanner's steps are moments. One that runs ahead of
// the rows would otherwise use up the recording.
const shownScans = 24

func (r *recorder) tellScan(name string, args ...any) {
	r.scan.steps++
	switch {
	case r.scan.steps <= shownScans:
		r.tell(name, args...)
	case r.scan.steps == shownScans+1:
		r.tell("scan: the rest")
	}
}

// take adds a stretch and a little of what follows it. It returns the letters of
// the stretch's window, for the caller to fill in.
func (r *recorder) take(s event.Stretch) (how []byte) {
	end := min(s.To+inputLines*inputWidth, len(s.Window))
	for len(r.scan.text) < int(s.Base)+end {
		r.scan.text, r.scan.how = append(r.scan.text, 0), append(r.scan.how, notYet)
		r.kept += 2
	}
	copy(r.scan.text[int(s.Base)+s.From:], s.Window[s.From:end])
	return r.scan.how[s.Base:]
}

// paint gives some letters to a turn.
func paint(how []byte, first, rest byte) {
	for i := range how {
		how[i], first = first, rest
	}
}

// showInput puts on view the lines up to the end of a stretch.
func (r *recorder) showInput(s event.Stretch, masks ...string) {
	to := int(s.Base) + s.To
	first := max((to-1)/inputWidth+1-inputLines, 0) * inputWidth
	end := min(first+inputLines*inputWidth, len(r.scan.text))
	r.input = &input{
		At: int64(first), Hex: hex.EncodeToString(r.scan.text[first:end]), How: string(r.scan.how[first:end]),
		From: s.Base + int64(s.From), To: int64(to), Masks: masks,
	}
}

func (r *recorder) lineScanned(e event.LineScanned) {
	how, size, skipped := r.take(e.Stretch), e.To-e.From, 0
	paint(how[e.From:e.To], singly, singly)
	for _, v := range e.Vectors {
		paint(how[v[0]:v[1]], vectorStart, inVector)
		skipped += v[1] - v[0]
	}
	r.showInput(e.Stretch)
	r.tally(counts{"turns of the loop": int64(size - skipped + len(e.Vectors)), "bytes one by one": int64(size - skipped), "bytes by vector": int64(skipped)})
	switch {
	case len(e.Vectors) > 0:
		r.tellScan("scan: by vector", plural(len(e.Vectors), "vector"), plural(skipped, "plain byte"), plural(size-skipped, "byte"))
	case e.Base == 0 && e.From == 0:
		r.tellScan("scan: first line", plural(size, "byte"))
	default:
		r.tellScan("scan: singly", plural(size, "byte"))
	}
}

func (r *recorder) blockMarked(e event.BlockMarked) {
	size := e.To - e.From
	paint(r.take(e.Stretch)[e.From:e.To], blockStart, inBlock)
	digits := func(m uint64) string { return fmt.Sprintf("%064b", bits.Reverse64(m))[:size] }
	r.showInput(e.Stretch, digits(e.Separators), digits(e.Quotes), digits(e.Protected), digits(e.Ends))
	r.tally(counts{"turns of the loop": 1, "bytes by vector": int64(size)})
	r.tellScan("scan: by mask", plural(size, "byte"), plural(bits.OnesCount64(e.Ends<<(inputWidth-size)), "field end"))
}

package btree

import (
	"bytes"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/slot"
)

// batch is entries in memory, to be sorted.
type batch struct {
	key      *Key
	chunks   [][]byte // the entries, in the order of their arrival
	bytes    int      // in all of those
	handles  []handle
	spare    []handle // for the sort
	shuffled bool     // unless the abbreviations ascend, and so no two keys are equal
	sortedTo chan int // unless nil, hears how many of the handles are in their places
}

// handle is what the sort moves in place of an entry.
type handle struct {
	abbreviation uint64
	place        uint64 // its chunk, and then its offset in 24 bits and its size in 16
}

const (
	handleSize = 16
	chunkSize  = 2 << 20 // beyond which entries are not moved to make room
)

func (b *batch) len() int { return len(b.handles) }

// size returns the memory that the entries and their sort need.
func (b *batch) size() int { return b.bytes + 2*handleSize*b.len() }

func (b *batch) reset() {
	*b = batch{key: b.key, chunks: slices.Delete(b.chunks, min(len(b.chunks), 1), len(b.chunks)), handles: b.handles[:0], spare: b.spare}
	if len(b.chunks) > 0 {
		b.chunks[0] = b.chunks[0][:0]
	}
}

func (b *batch) entry(h handle) Tuple {
	return b.chunks[h.place>>40][h.place>>16&(1<<24-1):][:uint16(h.place)]
}

func (b *batch) probe(i int) probe { return probe{b.entry(b.handles[i]), b.handles[i].abbreviation} }

// prefetchRun is how many entries are fetched into the CPU's cache together.
const prefetchRun = 64

// prefetch reads a little of the next entries, if handle i starts a run. Sorted handles
// point all over memory. Reads that follow each other closely wait for it together,
// where those with work between them would each wait alone.
func (b *batch) prefetch(handles []handle, i int) {
	if i%prefetchRun != 0 {
		return
	}
	var touched byte
	for _, h := range handles[i:min(i+prefetchRun, len(handles))] {
		entry := b.entry(h)
		touched += entry[0] + entry[len(entry)-1]
	}
	runtime.KeepAlive(touched) // or the compiler drops the reads
}

// add forms a row's entry for the tree.
func (b *batch) add(t *Tree, row *slot.Slot) error {
	if len(b.chunks) == 0 {
		b.chunks = [][]byte{nil}
	} else if len(b.chunks[len(b.chunks)-1]) > chunkSize-maxTupleSize {
		b.chunks = append(b.chunks, make([]byte, 0, chunkSize))
	}
	last := len(b.chunks) - 1
	chunk, at := b.chunks[last], len(b.chunks[last])
	// Left to itself, append grows a long slice by only a quarter at a time.
	const usualEntry = 256
	if cap(chunk)-at < usualEntry {
		chunk = slices.Grow(chunk, at+usualEntry)
	}
	if b.len() == cap(b.handles) {
		b.handles = slices.Grow(b.handles, b.len())
	}
	chunk, err := t.appendEntry(chunk, row)
	if err != nil {
		return err
	}
	entry := chunk[at:]
	h := handle{b.key.abbreviate(entry), uint64(last)<<40 | uint64(at)<<16 | uint64(len(entry))}
	if b.len() > 0 && h.abbreviation <= b.handles[b.len()-1].abbreviation {
		b.shuffled = true
	}
	b.chunks[last], b.handles = chunk, append(b.handles, h)
	b.bytes += len(entry)
	return nil
}

// sort orders the handles by key and TID.
func (b *batch) sort() {
	if b.shuffled {
		b.spare = slices.Grow(b.spare[:0], b.len())
		b.radixSort(b.handles, b.spare[:b.len()], depth{})
	}
}

// drain lends emit the entries in order, and empties the batch. The first go out
// while the later ones are still being sorted.
func (b *batch) drain(emit func(Tuple) error) (err error) {
	sortedTo := make(chan int, 256+1)
	b.sortedTo = sortedTo
	go func() {
		b.sort()
		sortedTo <- b.len()
		close(sortedTo)
	}()
	next := 0
	for end := range sortedTo {
		for ; next < end && err == nil; next++ {
			b.prefetch(b.handles[:end], next)
			err = emit(b.entry(b.handles[next]))
		}
	}
	b.reset()
	return err
}

// compareTies orders two handles that have one abbreviation.
func (b *batch) compareTies(x, y handle) int { return b.key.compare(b.entry(x), b.entry(y)) }

// radixSort deals handles into 256 piles by the first bits in which their
// abbreviations differ, and sorts each pile. The abbreviations start at a
// depth before which all these keys are the same. Spare is as long as handles.
func (b *batch) radixSort(handles, spare []handle, from depth) {
	const few, fewTies = 48, 6
	var differing uint64
	for _, h := range handles {
		differing |= h.abbreviation ^ handles[0].abbreviation
	}
	switch {
	case differing == 0 && len(handles) > fewTies:
		b.sortTies(handles, spare, from)
		return
	case len(handles) <= few:
		b.insertionSort(handles)
		return
	}
	shift := max(bits.Len64(differing)-8, 0) & 63
	var next [256]int // where each pile's next handle goes
	for i, h := range handles {
		next[byte(h.abbreviation>>shift)]++
		spare[i] = h
	}
	start := 0
	for pile, count := range next {
		next[pile] = start
		start += count
	}
	for _, h := range spare {
		place := &next[byte(h.abbreviation>>shift)]
		handles[*place], *place = h, *place+1
	}
	b.sortPiles(handles, spare, &next, from)
}

// sortPiles sorts the piles that end at these places. A large one gets a goroutine,
// as a large sort gets parallel workers in PostgreSQL. The topmost are sorted in turn if
// [batch.drain] waits for them.
func (b *batch) sortPiles(handles, spare []handle, ends *[256]int, from depth) {
	const large = 8192
	var workers sync.WaitGroup
	start, inTurn := 0, b.sortedTo != nil && len(handles) == b.len() && from == depth{}
	for _, end := range ends {
		switch first := start; {
		case end-first <= 1:
		case inTurn:
			b.radixSort(handles[first:end], spare[first:end], from)
			b.sortedTo <- end
		case end-first >= large:
			workers.Go(func() { b.radixSort(handles[first:end], spare[first:end], from) })
		default:
			b.radixSort(handles[first:end], spare[first:end], from)
		}
		start = end
	}
	workers.Wait()
}

func (b *batch) insertionSort(handles []handle) {
	for i := 1; i < len(handles); i++ {
		h, j := handles[i], i
		for ; j > 0 && h.abbreviation <= handles[j-1].abbreviation; j-- {
			if h.abbreviation == handles[j-1].abbreviation && b.compareTies(h, handles[j-1]) >= 0 {
				break
			}
			handles[j] = handles[j-1]
		}
		handles[j] = h
	}
}

// sortTies sorts handles that have one abbreviation. Duplicates are mostly in
// order already, since TIDs ascend. The others get another, from deeper in the key.
func (b *batch) sortTies(handles, spare []handle, from depth) {
	b.prefetch(handles, 0)
	if slices.IsSortedFunc(handles, b.compareTies) {
		return
	}
	from, ok := b.deeper(handles, from)
	if !ok {
		slices.SortFunc(handles, b.compareTies)
		return
	}
	shared := handles[0].abbreviation
	for i, h := range handles {
		b.prefetch(handles, i)
		handles[i].abbreviation = b.key.abbreviateFrom(b.entry(h), from)
	}
	b.radixSort(handles, spare, from)
	for i := range handles {
		handles[i].abbreviation = shared
	}
}

// deeper returns where keys that tie at from may differ: past the bytes that they share,
// which in a URL may be many, or else in the next column. It is false if there is no such place.
func (b *batch) deeper(handles []handle, from depth) (depth, bool) {
	first, firstIsNull := b.key.ordered(make([]byte, 0, usualOrdered), b.entry(handles[0]), from.column)
	shared, differs, next := first, false, from.skip+8
	for i := 1; i < len(handles) && (!differs || len(shared) > next); i++ {
		other, isNull := b.key.ordered(make([]byte, 0, usualOrdered), b.entry(handles[i]), from.column)
		differs = differs || isNull != firstIsNull || !bytes.Equal(other, first)
		for len(shared) > next && !bytes.HasPrefix(other, shared) {
			shared = shared[:len(shared)-1]
		}
	}
	if differs {
		return depth{from.column, max(next, len(shared))}, len(first) >= next
	}
	return depth{column: from.column + 1}, from.column+1 < len(b.key.columns)
}

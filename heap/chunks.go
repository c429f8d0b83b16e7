package heap

import (
	"math"

	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// A value that moves out of line is cut into chunks, which are rows of a second
// heap, the TOAST relation. Its own row keeps a pointer:
//
//	pointer   raw size + 4 | stored size | value id | relation
//	chunk     tuple header | value id | sequence number | length | data
//
// A B-tree, in the file after the TOAST relation's, finds a value's chunks.
const (
	pointerSize = 16
	chunkIDAt   = 24
	chunkSeqAt  = chunkIDAt + 4
	chunkLenAt  = chunkSeqAt + 4
	chunkDataAt = chunkLenAt + varlenaHeader
	chunkSize   = toastThreshold - chunkDataAt // 1996
	maxValueID  = math.MaxInt32
)

var chunkDesc = slot.NewDesc(
	slot.Column{Name: "chunk_id", Type: slot.Int4, NotNull: true},
	slot.Column{Name: "chunk_seq", Type: slot.Int4, NotNull: true},
	slot.Column{Name: "chunk_data", Type: slot.Bytea, NotNull: true},
)

func toastFile(file tam.FileNumber) tam.FileNumber { return file + 1 }

func toastRelation(rel tam.Relation) tam.Relation {
	return tam.Relation{Name: "the TOAST relation of " + rel.Name, File: toastFile(rel.File), Desc: chunkDesc, Unlogged: rel.Unlogged}
}

// toastTable is a TOAST relation as one statement has it open.
type toastTable struct {
	*table
	index tam.ChunkIndex
}

// openChunks opens the table's TOAST relation. With create, it makes what is missing.
func (t *table) openChunks(create bool) error {
	if t.chunks != nil {
		return nil
	}
	rel := toastRelation(t.rel)
	index, err := t.am.openChunkIndex(t.st, rel, create)
	if err == nil && create {
		err = t.am.Create(t.st, rel)
	}
	if err != nil {
		return err
	}
	opts := t.Options
	opts.Bulk = false // as in PostgreSQL, chunks are inserted without a bulk state
	chunks, err := t.am.open(t.st, rel, opts)
	if err != nil {
		return err
	}
	if t.pool.Logical() {
		chunks.levelFlags |= heapwal.OnToastRelation
	}
	t.chunks = &toastTable{chunks, index}
	return nil
}

// moveOutOfLine is toast_save_datum. It returns the pointer.
func (t *table) moveOutOfLine(v slot.Datum) (slot.Datum, error) {
	if err := t.openChunks(true); err != nil {
		return v, err
	}
	id, err := t.chunks.saveValue(v.Bytes())
	if err != nil {
		return v, err
	}
	stored := uint32(len(v.Bytes()))
	raw := stored
	if v.Toast() == slot.Compressed {
		raw = le.Uint32(v.Bytes())
	}
	pointer := t.arena.Alloc(pointerSize)[:0]
	for _, field := range [...]uint32{raw + varlenaHeader, stored, id, uint32(t.chunks.rel.File)} {
		pointer = le.AppendUint32(pointer, field)
	}
	return slot.ToastDatum(pointer, slot.External), nil
}

// saveValue inserts a value's chunks, one at a time, each with its index entry.
func (t *toastTable) saveValue(value []byte) (id uint32, err error) {
	id, err = t.newValueID()
	if err != nil {
		return 0, err
	}
	for seq := 0; len(value) > 0; seq++ {
		data := value[:min(len(value), chunkSize)]
		value = value[len(data):]
		t.arena.Reset()
		tid, err := t.insertTuple(t.formChunk(id, seq, data))
		if err == nil {
			err = t.index.Add(id, seq, tid)
		}
		if err != nil {
			return 0, err
		}
	}
	if old, ok := t.index.(*storedChunks); ok {
		return id, old.save(id)
	}
	return id, nil
}

// formChunk has slot.Form build the header, and adds the data itself: a chunk's
// storage is PLAIN, so even the shortest gets a 4-byte length.
func (t *table) formChunk(id uint32, seq int, data []byte) slot.Tuple {
	head := slot.Form(&t.arena, chunkDesc, []slot.Datum{slot.IntDatum(int64(id)), slot.IntDatum(int64(seq)), slot.BytesDatum(nil)})
	chunk := append(t.arena.Alloc(chunkDataAt + len(data))[:0], head[:chunkLenAt]...)
	chunk = append(le.AppendUint32(chunk, uint32(varlenaHeader+len(data))<<2), data...)
	t.st.Counters.TuplesFormed++
	t.st.Counters.BytesCopied += int64(len(chunk))
	return chunk
}

// newValueID counts on from the index's last entry. A crash can lose only entries
// of values that were never committed, whose chunks nothing points to.
func (t *toastTable) newValueID() (id uint32, err error) {
	h := t.am
	h.mu.Lock()
	defer h.mu.Unlock()
	last, known := h.lastValue[t.rel.File]
	if !known {
		last, err = t.index.LastID()
		if err != nil {
			return 0, err
		}
	}
	if last >= maxValueID {
		return 0, tam.Errorf(programLimitExceeded, "a table cannot hold more than %d out-of-line values", last)
	}
	h.lastValue[t.rel.File] = last + 1
	return last + 1, nil
}

// Detoast is toast_fetch_datum. The row that holds the pointer was visible, so
// its chunks need no test.
func (t *table) Detoast(pointer slot.Datum, a *slot.Arena) (slot.Datum, error) {
	b := pointer.Bytes()
	raw, stored, id := int(le.Uint32(b))-varlenaHeader, int(le.Uint32(b[4:])), le.Uint32(b[8:])
	if err := t.openChunks(false); err != nil {
		return slot.Datum{}, err
	}
	count := (stored + chunkSize - 1) / chunkSize
	tids, err := t.chunks.index.Find(id, count)
	if err != nil {
		return slot.Datum{}, err
	}
	if len(tids) != count {
		return slot.Datum{}, t.chunks.missingChunk(id, min(len(tids), count))
	}
	value := a.Alloc(stored)
	for seq, tid := range tids {
		if err := t.chunks.readChunk(value[seq*chunkSize:min((seq+1)*chunkSize, stored)], tid, id, seq); err != nil {
			return slot.Datum{}, err
		}
	}
	if stored < raw {
		return slot.ToastDatum(value, slot.Compressed), nil
	}
	return slot.BytesDatum(value), nil
}

// readChunk fills dst from the chunk at tid in t, a TOAST relation.
func (t *table) readChunk(dst []byte, tid slot.TID, id uint32, seq int) error {
	found := false
	err := t.withTuple(tid, func(chunk slot.Tuple) {
		found = len(chunk) == chunkDataAt+len(dst) && le.Uint32(chunk[chunkIDAt:]) == id && le.Uint32(chunk[chunkSeqAt:]) == uint32(seq)
		if found {
			t.st.Counters.BytesCopied += int64(copy(dst, chunk[chunkDataAt:]))
		}
	})
	if err == nil && !found {
		return t.missingChunk(id, seq)
	}
	return err
}

func (t *table) missingChunk(id uint32, seq int) error {
	return tam.Errorf(dataCorrupted, "missing chunk number %d for toast value %d in %s", seq, id, t.heap.Place(0))
}

// dropToast removes a TOAST relation and its index. It asks the store only for one
// of format 1, since to ask opens Pebble.
func (h *am) dropToast(file tam.FileNumber) error {
	if h.isFormat1(file) {
		if err := h.env.Store(file).Drop(); err != nil {
			return err
		}
	}
	h.mu.Lock()
	delete(h.lastValue, file)
	h.mu.Unlock()
	if err := h.pool.Drop(file); err != nil {
		return err
	}
	return h.pool.Drop(chunkIndexFile(file))
}

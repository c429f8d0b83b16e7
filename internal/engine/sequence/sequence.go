package sequence

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// logAhead is how many numbers a record covers beyond those asked for.
const logAhead = 32

// Sequence is a sequence as one statement uses it, on one goroutine.
type Sequence struct {
	Name string
	File wal.FileNumber
	Options

	Pool   *bufmgr.Client
	WAL    *wal.Log
	Memory *Memory
	// AssignXID gives the transaction an id, so that its commit flushes the WAL.
	// It is called before the first change.
	AssignXID func() (wal.XID, error)
	XID       wal.XID // that it returned, or 0

	fork   *bufmgr.Fork
	record []byte // the main data of the last
}

// Memory is what one session remembers of a sequence.
type Memory struct {
	current    int64
	hasCurrent bool

	cached   uint64         // numbers after current that the session has taken (CACHE)
	cachedIn wal.FileNumber // ALTER SEQUENCE makes a new file, and so voids them
}

// DropCache forgets the numbers that the session has taken and not yet used.
func (m *Memory) DropCache() { m.cached = 0 }

// Create makes the sequence's file.
func (s *Sequence) Create(first State) error {
	if err := s.Pool.Create(s.File); err != nil {
		return err
	}
	fork, err := s.Pool.Open(s.File, bufmgr.Main)
	if err != nil {
		return err
	}
	if err := s.willChange(); err != nil {
		return err
	}
	b, err := s.Pool.PinBlank(fork, 0)
	if err != nil {
		return err
	}
	s.Pool.Lock(b)
	defer s.Pool.Release(b)
	return s.store(b, first, first)
}

// State returns what the sequence's page holds.
func (s *Sequence) State() (State, error) {
	b, tuple, err := s.lock()
	if err != nil {
		return State{}, err
	}
	defer s.Pool.Release(b)
	return readState(tuple), nil
}

// Next is nextval.
func (s *Sequence) Next() (int64, error) {
	m := s.Memory
	// Even a cached number needs this. The record that covers it may be that of a
	// transaction which aborted, and so flushed nothing.
	if err := s.willChange(); err != nil {
		return 0, err
	}
	if m.cached > 0 && m.cachedIn == s.File {
		m.cached--
		m.current += s.Increment
		return m.current, nil
	}
	b, tuple, err := s.lock()
	if err != nil {
		return 0, err
	}
	defer s.Pool.Release(b)

	old := readState(tuple)
	value, err := s.following(old)
	if err != nil {
		return 0, err
	}
	room := s.stepsLeft(value)
	cached := min(uint64(s.Cache)-1, room)
	next := State{Last: s.advance(value, cached), Spare: old.Spare - s.Cache, Called: true}

	// A checkpoint that starts after our look at the redo pointer must find the page dirty.
	b.MarkDirty()
	if next.Spare < 0 || !old.Called || !s.Pool.Unlogged && wal.LSN(b.Page.LSN()) <= s.WAL.RedoLSN() {
		ahead := min(cached+logAhead, room)
		next.Spare = int64(ahead - cached)
		if err := s.store(b, next, State{Last: s.advance(value, ahead), Called: true}); err != nil {
			return 0, err
		}
	} else {
		next.storeIn(tuple)
	}
	*m = Memory{current: value, hasCurrent: true, cached: cached, cachedIn: s.File}
	return value, nil
}

// following returns the number that a sequence in this state hands out next.
func (s *Sequence) following(state State) (int64, error) {
	switch ascends := s.Increment > 0; {
	case !state.Called:
		return state.Last, nil
	case s.stepsLeft(state.Last) > 0:
		return state.Last + s.Increment, nil
	case s.Cycle && ascends:
		return s.Min, nil
	case s.Cycle:
		return s.Max, nil
	case ascends:
		return 0, pgerr.New(pgerr.SequenceLimitExceeded, `nextval: reached maximum value of sequence "%s" (%d)`, s.Name, s.Max)
	}
	return 0, pgerr.New(pgerr.SequenceLimitExceeded, `nextval: reached minimum value of sequence "%s" (%d)`, s.Name, s.Min)
}

// Current is currval.
func (s *Sequence) Current() (int64, error) {
	if !s.Memory.hasCurrent {
		return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `currval of sequence "%s" is not yet defined in this session`, s.Name)
	}
	return s.Memory.current, nil
}

// Set is setval.
func (s *Sequence) Set(value int64, called bool) error {
	if value < s.Min || value > s.Max {
		return pgerr.New(pgerr.NumericValueOutOfRange,
			`setval: value %d is out of bounds for sequence "%s" (%d..%d)`, value, s.Name, s.Min, s.Max)
	}
	if err := s.willChange(); err != nil {
		return err
	}
	b, _, err := s.lock()
	if err != nil {
		return err
	}
	defer s.Pool.Release(b)
	state := State{Last: value, Called: called}
	if err := s.store(b, state, state); err != nil {
		return err
	}
	s.Memory.DropCache()
	if called {
		s.Memory.current, s.Memory.hasCurrent = value, true
	}
	return nil
}

// SkipSpare follows a recovery that has restored the page from an image, as a commit
// logs it under wal_level = minimal. The spare numbers of that image may have been
// handed out since, with no record. PostgreSQL hands them out again.
func (s *Sequence) SkipSpare() error {
	state, err := s.State()
	if err != nil || state.Spare == 0 {
		return err
	}
	s.Memory = new(Memory)
	return s.Set(s.advance(state.Last, uint64(state.Spare)), true)
}

func (s *Sequence) willChange() (err error) {
	if s.XID == 0 {
		s.XID, err = s.AssignXID()
	}
	return err
}

// lock returns the sequence's page, pinned and locked, and the tuple on it.
func (s *Sequence) lock() (b *bufmgr.Buffer, tuple []byte, err error) {
	if s.fork == nil {
		s.fork, err = s.Pool.Open(s.File, bufmgr.Main)
		if err != nil {
			return nil, nil, err
		}
	}
	if s.fork.Blocks() > 0 {
		b, err = s.Pool.Pin(s.fork, 0, nil)
		if err != nil {
			return nil, nil, err
		}
		s.Pool.Lock(b)
		if tuple := tupleOn(b.Page); tuple != nil {
			return b, tuple, nil
		}
		s.Pool.Release(b)
	}
	return nil, nil, pgerr.New(pgerr.DataCorrupted, `file "%s" of sequence "%s" does not hold a sequence`, s.fork.Place(0), s.Name)
}

// store puts a state on the locked page, and logs the one from which a crash is to resume.
func (s *Sequence) store(b *bufmgr.Buffer, state, resume State) error {
	s.Pool.Register(0, b, bufmgr.WillInit)
	if b.Page.IsNew() {
		initPage(b.Page, state.tuple())
	}
	tuple := b.Page.Tuple(1)
	s.Pool.Save(tuple)
	state.storeIn(tuple)
	if s.record == nil { // the file's locator, and then a tuple
		locator := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, tablespace), database), uint32(s.File))
		s.record = append(locator, State{}.tuple()...)
	}
	resume.storeIn(s.record[locatorSize:])
	return s.Pool.Log(s.XID, Rmgr, 0, s.record)
}

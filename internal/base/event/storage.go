package event

// The log and the buffer pool serve every session and know of none, so only the
// database's observer hears these. Pages may be locked while it does.

// WALAppended says that a record is in the WAL's memory, whoever wrote it.
type WALAppended struct {
	LSN, End uint64
	Bytes    []byte
	Length   int           // in the log, where a codec may have made it another
	Pages    []PageChanged // as the record found them: changed, but with their old LSN
}

// WALFlushed says that the WAL is on disk up to a new position.
type WALFlushed struct {
	To uint64
}

// PageWritten says that a page has been handed to its file, with its checksum.
type PageWritten PageChanged

// PageUsed says that a page is about to be pinned or locked.
type PageUsed struct {
	File uint32
	Fork uint8
	Lock bool // or else a pin
}

// RecordReplayed says that recovery is about to repeat a record.
type RecordReplayed struct {
	LSN uint64
}

func (WALAppended) isEvent()    {}
func (WALFlushed) isEvent()     {}
func (PageWritten) isEvent()    {}
func (PageUsed) isEvent()       {}
func (RecordReplayed) isEvent() {}

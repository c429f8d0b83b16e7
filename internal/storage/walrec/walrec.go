// Package walrec lists the WAL records that belong to no access method.
//
// Those that PostgreSQL has too are in its format. The rest use resource
// manager 128, which it sets aside for experiments, so that pg_waldump can read
// the whole log. Their main data is:
//
//	Commit, Abort     microseconds since 2000, 8 bytes
//	Checkpoint*       PostgreSQL's CheckPoint struct, 88 bytes
//	PageImages        none: each block reference has an image
//	ReserveXIDs       the first id not reserved, 4 bytes
//	NewStorage        a catalog.Storage, as JSON
//	ChangeCatalog     a transaction's catalog.Changes, as JSON
package walrec

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/tamsim/tamsim/wal"
)

// Kind is a resource manager and one of its kinds of record.
type Kind struct {
	Rmgr wal.RmgrID
	Info uint8
}

// Own is the resource manager of the records that PostgreSQL lacks.
const Own wal.RmgrID = 128

// The kinds of record.
var (
	CheckpointShutdown = Kind{0, 0x00}
	CheckpointOnline   = Kind{0, 0x10}
	PageImages         = Kind{0, 0xB0}
	Commit             = Kind{1, 0x00}
	Abort              = Kind{1, 0x20}
	ReserveXIDs        = Kind{Own, 0x00}
	NewStorage         = Kind{Own, 0x10}
	ChangeCatalog      = Kind{Own, 0x20}
)

// Kinds names these records and others that a server writes around a load, in order
// of the high four bits of info.
var Kinds = map[wal.RmgrID][]string{
	0: strings.Fields(`CHECKPOINT_SHUTDOWN CHECKPOINT_ONLINE NOOP NEXTOID SWITCH BACKUP_END PARAMETER_CHANGE
		RESTORE_POINT FPW_CHANGE END_OF_RECOVERY FPI_FOR_HINT FPI 0xC0 OVERWRITE_CONTRECORD CHECKPOINT_REDO`),
	1:   strings.Fields(`COMMIT PREPARE ABORT COMMIT_PREPARED ABORT_PREPARED ASSIGNMENT INVALIDATION`),
	2:   strings.Fields(`0x00 CREATE TRUNCATE`),
	8:   strings.Fields(`LOCK RUNNING_XACTS INVALIDATIONS`),
	Own: strings.Fields(`RESERVE_XIDS NEW_STORAGE CHANGE_CATALOG`),
}

// Records is their [wal.Describer].
type Records struct{}

// Kind implements [wal.Describer].
func (Records) Kind(rec *wal.Record) string {
	if names, n := Kinds[rec.Rmgr], int(KindOf(rec).Info>>4); n < len(names) {
		return names[n]
	}
	return ""
}

// Describe implements [wal.Describer].
func (Records) Describe(rec *wal.Record) (d wal.Description, _ error) {
	if kind := KindOf(rec); kind == Commit || kind == Abort {
		d.Main = []wal.Field{{Name: "time", Size: 8, Form: wal.Local, Note: "When the transaction ended, in microseconds since 2000."}}
	}
	return d, nil
}

// KindOf returns a record's kind. The low bits of info are the log's own.
func KindOf(rec *wal.Record) Kind {
	if rec.Rmgr == Commit.Rmgr {
		return Kind{rec.Rmgr, rec.Info & 0xF0 &^ hasInfo}
	}
	return Kind{rec.Rmgr, rec.Info & 0xF0}
}

// hasInfo, in the info of a Commit or an Abort, says that more than the time follows.
const hasInfo = 0x80

// New returns a record of this kind.
func (k Kind) New(xid wal.XID, main []byte) *wal.Record {
	return &wal.Record{Rmgr: k.Rmgr, Info: k.Info, XID: xid, Main: main}
}

var le = binary.LittleEndian

// Timestamp returns the main data of a Commit or an Abort.
func Timestamp(t time.Time) []byte {
	const epoch = 946_684_800_000_000 // 2000-01-01 in Unix microseconds
	return le.AppendUint64(nil, uint64(t.UnixMicro()-epoch))
}

// NewCommit returns a commit record. Under wal_level = logical it also names the
// database and its tablespace, so that a decoder can pass over those of others.
func NewCommit(xid wal.XID, t time.Time, logical bool) *wal.Record {
	const hasDatabase, database, tablespace = 0x01, 5, 1663
	rec := Commit.New(xid, Timestamp(t))
	if logical {
		rec.Info |= hasInfo
		rec.Main = le.AppendUint32(le.AppendUint32(le.AppendUint32(rec.Main, hasDatabase), database), tablespace)
	}
	return rec
}

// Checkpoint returns the main data of a checkpoint record. Recovery takes all
// it needs from the control file; this is for those who read the log.
func Checkpoint(redo wal.LSN, nextXID wal.XID, nextFile wal.FileNumber, fullPageWrites bool, level int, t time.Time) []byte {
	b := make([]byte, 88)
	le.PutUint64(b, uint64(redo))
	b[8], b[12] = 1, 1 // this timeline and the previous
	if fullPageWrites {
		b[16] = 1
	}
	b[20] = byte(level)
	le.PutUint64(b[24:], uint64(nextXID))
	le.PutUint32(b[32:], uint32(nextFile))
	le.PutUint64(b[64:], uint64(t.Unix()))
	return b
}

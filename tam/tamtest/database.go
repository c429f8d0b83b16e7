package tamtest

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/rmgr"
	"github.com/tamsim/tamsim/internal/storage/kv"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// database is the least of the engine that an AM needs around it: a real WAL,
// pool and store, and the order of commits, checkpoints and recovery. The fates
// of transactions stay in memory, where no crash of the file system reaches them.
type database struct {
	kit
	open tam.OpenAM

	fs    *vfs.Mem
	log   *wal.Log
	store *kv.DB
	pool  bufmgr.Owner
	am    tam.AM

	redo, checkpointEnd wal.LSN
	lastFile            tam.FileNumber

	mu    sync.Mutex
	fates []tam.Status // by XID
}

const (
	dataDir       = "/data"
	sharedBuffers = 1 << 20 // so small that pages are evicted
	firstXID      = 3
)

// markRmgr is the id of the engine's own records. Here they only mark commits
// and checkpoints.
const markRmgr wal.RmgrID = 128

func (d *database) walConfig() wal.Config {
	return wal.Config{FS: d.fs, Dir: dataDir + "/pg_wal", SystemID: 1, SegmentSize: 1 << 20}
}

func (d *database) create() {
	d.fs, d.lastFile, d.fates = vfs.NewMem(), 16384, make([]tam.Status, firstXID)
	must("making the data directory", errors.Join(d.fs.MkdirAll(d.walConfig().Dir), d.fs.MkdirAll(dataDir+"/base")))
	for _, name := range []string{"/", dataDir} {
		must("syncing the data directory", d.fs.SyncDir(name))
	}
	d.start(wal.Create)
	d.checkpoint()
}

func (d *database) start(openLog func(wal.Config) (*wal.Log, error)) {
	var err error
	d.log, err = openLog(d.walConfig())
	must("opening the WAL", err)
	d.store = kv.New(d.fs, dataDir+"/kv", func(error) {})
	d.pool, err = bufmgr.New(bufmgr.Config{FS: d.fs, Dir: dataDir, WAL: d.log, Bytes: sharedBuffers, Checksums: true})
	must("opening the buffer pool", err)
	d.am, err = d.open(tam.Env{
		FS: d.fs, Dir: dataDir, WAL: d.log, Transactions: d, Store: d.store.Store,
		Pool: d.pool.Pool, Pages: tam.Pages{Pool: d.pool.Pool}, OpenChunkIndex: btree.ChunkIndexes(d.pool.Pool),
		SharedBuffers: sharedBuffers, DataChecksums: true,
	})
	must("opening the AM", err)
}

func (d *database) close() {
	am, pool, store, log := d.am, d.pool, d.store, d.log
	d.am, d.pool, d.store, d.log = nil, bufmgr.Owner{}, nil, nil
	var err error
	if closer, ok := am.(io.Closer); ok {
		err = closer.Close()
	}
	if pool.Pool != nil {
		err = errors.Join(err, pool.Close())
	}
	if log != nil {
		err = errors.Join(err, store.Close(), log.Close())
	}
	must("Close", err)
}

// mark writes a record and flushes the WAL through it.
func (d *database) mark(xid tam.XID) wal.LSN {
	end, err := d.log.Insert(&wal.Record{Rmgr: markRmgr, XID: xid, Main: []byte{0}}, new(tam.Counters))
	must("writing the WAL", errors.Join(err, d.log.Flush(end)))
	return end
}

func (d *database) checkpoint() {
	redo := d.log.BeginCheckpoint()
	must("Sync", errors.Join(d.am.Sync(d.reader()), d.reader().Use(d.pool.Pool, tam.Relation{}).Sync(), d.store.Sync()))
	d.redo, d.checkpointEnd = redo, d.mark(0)
}

// reopen is a clean shutdown and a start.
func (d *database) reopen() {
	d.checkpoint()
	d.close()
	d.recover()
}

// crash keeps what was synced, and that percentage of the 4 KB blocks and the
// directory entries that were not. Then it recovers.
func (d *database) crash(unsynced int) {
	disk := d.fs.Crash(unsynced, rand.New(rand.NewPCG(1, 0)))
	d.close()
	d.fs = disk
	d.recover()
}

func (d *database) recover() {
	for xid, fate := range d.fates {
		if fate == tam.InProgress {
			d.fates[xid] = tam.Aborted
		}
	}
	d.start(wal.Open)
	managers := rmgr.New(d.pool.Pool, func(*wal.Record) error { return nil })
	must("listing the resource managers", managers.AddAM("under test", d.am))
	must("recovery", d.log.Replay(d.redo, d.checkpointEnd, managers.Redo))
}

// Status implements [tam.Transactions].
func (d *database) Status(xid tam.XID) tam.Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.fates[xid]
}

// statement returns a command with a snapshot of this moment.
func (d *database) statement(xid tam.XID, cid uint32) *tam.Statement {
	d.mu.Lock()
	defer d.mu.Unlock()
	return &tam.Statement{
		Context: context.Background(), XID: xid, CID: cid,
		Snapshot: snapshot{slices.Clone(d.fates), xid, cid}, Counters: new(tam.Counters),
		Settings: d.settings, TargetBlocks: map[tam.FileNumber]uint32{},
	}
}

func (d *database) reader() *tam.Statement { return d.statement(0, 0) }

type snapshot struct {
	fates []tam.Status
	xid   tam.XID
	cid   uint32
}

func (s snapshot) Visible(xid tam.XID, cid uint32) bool {
	if xid == s.xid {
		return cid < s.cid
	}
	return int(xid) < len(s.fates) && s.fates[xid] == tam.Committed
}

type transaction struct {
	d   *database
	xid tam.XID
	cid uint32
}

func (d *database) begin() *transaction {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fates = append(d.fates, tam.InProgress)
	return &transaction{d: d, xid: tam.XID(len(d.fates) - 1)}
}

// next starts the transaction's next command.
func (tx *transaction) next() *tam.Statement {
	tx.cid++
	return tx.d.statement(tx.xid, tx.cid-1)
}

func (tx *transaction) commit() {
	d := tx.d
	if _, logs := d.am.(tam.Redoer); !logs {
		must("Sync", d.am.Sync(tx.next()))
	}
	must("syncing the store and the new files", errors.Join(d.store.Sync(), d.pool.SyncNames()))
	d.mark(tx.xid)
	tx.end(tam.Committed)
}

func (tx *transaction) end(fate tam.Status) {
	tx.d.mu.Lock()
	defer tx.d.mu.Unlock()
	tx.d.fates[tx.xid] = fate
}

// committed runs f as the one statement of a transaction.
func (d *database) committed(f func(*tam.Statement)) {
	tx := d.begin()
	f(tx.next())
	tx.commit()
}

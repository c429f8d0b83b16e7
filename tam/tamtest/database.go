package tamtest

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

// database is a real one, with the engine's own commits, checkpoints and recovery. But
// the kit calls the subject itself, on tables that the catalog does not know.
type database struct {
	desc    *slot.Desc
	options []tamsim.Option

	fs     *vfs.Mem
	db     *tamsim.DB // or nil
	engine *exec.Engine
	am     tam.AM

	lastFile tam.FileNumber // far below those that the catalog gives out
}

const (
	dataDir = "/data"
	// subject is the name under which an AM or a buffer is added. It takes the place of
	// the stock heap, which would otherwise redo the records of a variant for it.
	subject = "heap"
)

func (d *database) open(fs *vfs.Mem) {
	db, err := tamsim.Open(dataDir, append(slices.Clip(d.options), tamsim.WithFS(fs),
		tamsim.WithSetting("shared_buffers", "1MB"), // so small that pages are evicted
		tamsim.WithSetting("wal_segment_size", "1MB"))...)
	must("opening the database", err)
	d.fs, d.db, d.engine = fs, db, (*session.Session)(db.Session()).Engine()
	d.am = d.engine.AMs[subject]
}

func (d *database) checkpoint() { must("a checkpoint", d.engine.Checkpointer.Checkpoint(d.reader())) }

// restart closes the database, and opens the one on fs.
func (d *database) restart(fs *vfs.Mem) {
	must("Close", d.db.Close())
	d.open(fs)
}

// crash keeps what was synced, and that percentage of the 4 KB blocks and the
// directory entries that were not. Then it recovers.
func (d *database) crash(unsynced int) { d.restart(d.fs.Crash(unsynced, rand.New(rand.NewPCG(1, 0)))) }

// transaction is a session of its own, in which one has begun.
type transaction struct{ *exec.Backend }

func (d *database) begin() transaction {
	tx := transaction{d.engine.NewBackend()}
	tx.Begin()
	return tx
}

// command starts the transaction's next command, with a snapshot of this moment.
func (tx transaction) command(writes bool) *exec.State {
	tx.Tx.NextCommand()
	st := tx.NewState(context.Background(), new(exec.Client))
	must("starting a statement", st.Start(writes))
	return st
}

func (tx transaction) next() *tam.Statement { return &tx.command(true).Statement }
func (d *database) reader() *tam.Statement  { return &d.begin().command(false).Statement }
func (tx transaction) abort()               { tx.Abort(new(tam.Counters)) }

func (tx transaction) commit() {
	am := tx.Engine.AMs[subject]
	if _, logs := am.(tam.Redoer); !logs {
		must("Sync", am.Sync(tx.next()))
	}
	must("the commit", tx.command(true).Commit())
}

// committed runs f as the one statement of a transaction.
func (d *database) committed(f func(*tam.Statement)) {
	tx := d.begin()
	f(tx.next())
	tx.commit()
}

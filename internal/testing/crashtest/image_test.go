package crashtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
)

// watch returns mem with a function that comes before each operation, on one
// goroutine at a time, and whose error takes the operation's place.
func watch(mem *vfs.Mem, before func(vfs.Op) error) vfs.FS {
	var mu sync.Mutex
	return mem.Watch(func(op vfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		return before(op)
	})
}

// writes tells the operations before which a crash can make a difference.
func writes(op vfs.Op) bool { return op.Kind != vfs.OpRead }

// image is what a crash left on the disk.
type image struct {
	disk    *vfs.Mem
	allowed []state
	where   string
}

// crash keeps none of what was not synced, as a power cut may; all of it, as a
// killed process does; or, most often, some.
func crash(mem *vfs.Mem, rng *rand.Rand) *vfs.Mem {
	percent := []int{0, 100, 50, 50, 90}[rng.IntN(5)]
	return mem.Crash(percent, rng)
}

// verify recovers a copy of the image and audits it.
func (im image) verify(rng *rand.Rand, depth int) error {
	return verifyDisk(im.disk.Crash(0, nil), im.allowed, rng, depth)
}

// verifyDisk recovers and audits a database, and commits more to it. With depth
// left, it crashes it again, either during that recovery or after those commits.
func verifyDisk(mem *vfs.Mem, allowed []state, rng *rand.Rand, depth int) error {
	var (
		recovering sync.Mutex // guards the next three, and rng
		midway     *vfs.Mem
		sample     = depth > 0 && rng.IntN(2) == 0
		ops        int
	)
	db, err := open(watch(mem, func(op vfs.Op) error {
		recovering.Lock()
		defer recovering.Unlock()
		if sample && writes(op) {
			if ops++; rng.IntN(ops) == 0 { // each operation is as likely to be the last one picked
				midway = crash(mem, rng)
			}
		}
		return nil
	}))
	recovering.Lock()
	sample = false
	recovering.Unlock()
	if err != nil {
		return fmt.Errorf("recovery: %w", err)
	}

	recovered, err := audit(db, mem, allowed)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	later, err := carryOn(db, recovered)
	var next *vfs.Mem
	if depth > 0 && midway == nil {
		next = crash(mem, rng)
	}
	switch err = errors.Join(err, db.Close()); {
	case err != nil:
		return err
	case midway != nil:
		return wrap("after a crash during recovery", verifyDisk(midway, allowed, rng, depth-1))
	case next != nil:
		return wrap("after more commits and another crash", verifyDisk(next, []state{later}, rng, depth-1))
	}
	return nil
}

func wrap(context string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", context, err)
}

// save writes the image where it outlasts the test, and says where that is.
func (im image) save() string {
	dir := must(os.MkdirTemp("", "tamsim-crash-"))
	copyOut(im.disk, dataDir, dir)
	return dir
}

// copyOut copies a data directory to the real disk.
func copyOut(mem *vfs.Mem, from, to string) {
	for _, name := range must(mem.List(from)) {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		if data, err := disk.ReadFile(mem, source); err == nil {
			must(0, os.WriteFile(target, data, 0o600))
			continue
		}
		must(0, os.Mkdir(target, 0o700))
		copyOut(mem, source, target)
	}
}

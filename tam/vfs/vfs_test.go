package vfs_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A file and its name are synced apart.
func ExampleMem_Crash() {
	mem := vfs.NewMem()
	file := must(mem.Create("log"))
	must(file.WriteAt([]byte("kept"), 0))
	must(0, file.Sync())
	must(file.WriteAt([]byte(", and lost"), 4))
	fmt.Println(mem.Crash(0, nil).Size("log"))
	must(0, mem.SyncDir("."))
	fmt.Println(mem.Crash(0, nil).Size("log"))
	// Output:
	// 0 read log: file does not exist
	// 4 <nil>
}

func onBoth(t *testing.T, test func(t *testing.T, fsys vfs.FS, dir string)) {
	for name, fsys := range map[string]vfs.FS{"OS": vfs.OS, "Mem": vfs.NewMem()} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a", "b")
			must(0, fsys.MkdirAll(dir))
			test(t, fsys, dir)
		})
	}
}

func TestReadsGiveWhatWasWritten(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		name, rng := filepath.Join(dir, "f"), rand.New(rand.NewPCG(1, 2))
		file := must(fsys.Create(name))
		defer func() { must(0, file.Close()) }()
		must(0, file.Allocate(0, 1<<20))
		var want []byte
		for round := range 40 {
			parts := make([][]byte, 1+rng.IntN(1500)) // at times more than one system call takes
			for i := range parts {
				parts[i] = bytes.Repeat([]byte{byte(round + i)}, 1+rng.IntN(20))
			}
			joined, at := slices.Concat(parts...), rng.IntN(len(want)+5000)
			if n := must(file.WriteVectorAt(parts, int64(at))); n != len(joined) {
				t.Fatalf("wrote %d bytes of %d", n, len(joined))
			}
			want = append(want, make([]byte, max(at+len(joined)-len(want), 0))...)
			copy(want[at:], joined)
			if !bytes.Equal(must(disk.ReadFile(fsys, name)), want) || must(fsys.Size(name)) != int64(len(want)) {
				t.Fatalf("round %d: the file is not as it was written", round)
			}
		}
		if n, err := file.ReadAt(make([]byte, 10), int64(len(want)-3)); n != 3 || !errors.Is(err, io.EOF) {
			t.Errorf("a read across the end gave %d, %v", n, err)
		}
	})
}

func TestNames(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		old, next := filepath.Join(dir, "old"), filepath.Join(dir, "next")
		must(0, errors.Join(disk.ReplaceFile(fsys, old, []byte("1")), disk.ReplaceFile(fsys, next, []byte("22")), fsys.Rename(old, next)))
		if names := must(fsys.List(dir)); !slices.Equal(names, []string{"next"}) || must(fsys.Size(next)) != 1 {
			t.Errorf("after the rename there are %v", names)
		}
		must(0, errors.Join(fsys.RemoveAll(dir), fsys.RemoveAll(dir)))
		_, opening := fsys.Open(next)
		_, creating := fsys.Create(next)
		_, listing := fsys.List(dir)
		for i, err := range []error{opening, creating, listing, fsys.Remove(next), fsys.Rename(next, old)} {
			if !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("operation %d in a directory that is gone: %v", i, err)
			}
		}
	})
}

func TestALockIsHeldOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		lock := must(fsys.Lock(dir + "/lock"))
		for range 2 { // a refusal must not free it
			if _, err := fsys.Lock(dir + "/../b/lock"); !errors.Is(err, vfs.ErrLocked) {
				t.Errorf("a second lock: %v", err)
			}
		}
		must(0, lock.Close())
		must(0, must(fsys.Lock(dir+"/lock")).Close())
	})
}

package rig

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam/vfs"
)

func TestEachRoundGetsTheLastOnesFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	e, err := OpenWarm(t.Context(), dir, nil, tamsim.WithSetting("fsync", "off"), tamsim.WithSetting("wal_segment_size", "1MB"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = e.Close() }()
	runner := e.Runner("any", nil, Work{Before: SQL("CREATE TABLE target (a int)"), Load: SQL("INSERT INTO target VALUES (1)")})
	var kept string // a link, so that a new file cannot get the same inode
	for round := range 3 {
		err := runner.Around(t.Context(), func() error {
			_, err := runner.Load(t.Context())
			files, _ := filepath.Glob(filepath.Join(dir, smgr.Base, "*[0-9]"))
			if err != nil || len(files) != 1 {
				t.Fatalf("files %v, error %v", files, err)
			}
			if round == 0 {
				kept = filepath.Join(t.TempDir(), "kept")
				return os.Link(files[0], kept)
			}
			now, nowErr := os.Stat(files[0])
			first, firstErr := os.Stat(kept)
			if !os.SameFile(now, first) {
				t.Errorf("round %d has a new file", round)
			}
			return errors.Join(nowErr, firstErr)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAReusedFileLooksNew(t *testing.T) {
	dir := t.TempDir()
	w := &warmFS{FS: vfs.OS, base: dir, spares: filepath.Join(dir, "spare"), inUse: map[string]*reusable{}}
	write := func(name, text string, offset int64) {
		f, err := w.OpenReadWrite(name)
		if err != nil {
			t.Fatal(err)
		}
		_, err = f.WriteAt([]byte(text), offset)
		if err = errors.Join(err, f.Close()); err != nil {
			t.Fatal(err)
		}
	}
	first, second := filepath.Join(dir, "1"), filepath.Join(dir, "2")
	write(first, "old rows", 0)
	if err := errors.Join(w.Remove(first), w.scrub()); err != nil {
		t.Fatal(err)
	}
	write(second, "new", 2)
	size, statErr := w.Size(second)
	got, readErr := os.ReadFile(second)
	if err := errors.Join(statErr, readErr); err != nil {
		t.Fatal(err)
	}
	if size != 5 || !bytes.Equal(got, []byte("\x00\x00new\x00\x00\x00")) {
		t.Errorf("it has size %d, and holds %q", size, got)
	}
}

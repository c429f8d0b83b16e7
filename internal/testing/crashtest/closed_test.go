package crashtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
)

// rewrite gives a file new contents, of any length.
func rewrite(fs vfs.FS, name string, change func([]byte) []byte) {
	path := dataDir + "/" + name
	must(0, disk.ReplaceFile(fs, path, change(must(disk.ReadFile(fs, path)))))
}

// newest returns the last of Pebble's files whose name has the given part.
func newest(fs vfs.FS, part string) string {
	names := slices.DeleteFunc(must(fs.List(dataDir+"/pebble")), func(name string) bool {
		return !strings.Contains(name, part) || strings.HasPrefix(name, "marker")
	})
	return "pebble/" + slices.Max(names)
}

func TestDamageAfterACleanCloseIsNamed(t *testing.T) {
	a := newAuthor(0)
	sound, _ := build(t, create("t", "heap", false, false), a.insert("t", 500, 32), a.copy("t", 10, 9000, ""),
		create("l", "lsm", true, false), a.insert("l", 100, 32), a.insert("l", 100, 32))
	flip := func(data []byte) []byte { data[len(data)-20] ^= 1; return data }
	cut := func(n int) func([]byte) []byte { return func(data []byte) []byte { return data[:len(data)-n] } }
	for name, test := range map[string]struct {
		file   string
		change func([]byte) []byte
	}{
		"a byte in Pebble's log":   {newest(sound, ".log"), func(data []byte) []byte { data[len(data)/2] ^= 1; return data }},
		"Pebble's log cut short":   {newest(sound, ".log"), cut(2000)},
		"the end of the manifest":  {newest(sound, "MANIFEST"), flip},
		"a heap that lacks a page": {heapFile, cut(page.Size)},
		"a heap that lacks a byte": {heapFile, cut(1)},
		"an empty heap":            {heapFile, func([]byte) []byte { return nil }},
		"TOAST that lacks a page":  {toastFile, cut(page.Size)},
	} {
		t.Run(name, func(t *testing.T) {
			damaged := sound.Crash(0, nil)
			rewrite(damaged, test.file, test.change)
			for range 2 { // a checkpoint must not make the damage look right
				db := must(open(damaged))
				_, err := observe(db)
				wantCorruption(t, err, test.file)
				wantTexts(t, fmt.Sprint(must(db.Check(t.Context()))), []string{test.file})
				must(db.Session().Exec(t.Context(), "CHECKPOINT"))
				must(0, db.Close())
			}
		})
	}
}

func TestATableCutShortCanBeDropped(t *testing.T) {
	a := newAuthor(0)
	_, crashed := build(t, create("t", "heap", false, false), a.copy("t", 10, 9000, ""), checkpoint, a.copy("t", 10, 9000, ""))
	for _, name := range []string{heapFile, toastFile} {
		rewrite(crashed, name, func([]byte) []byte { return nil })
	}
	db := must(open(crashed)) // redo must not fill the gap with zeros
	defer func() { _ = db.Close() }()
	_, err := observe(db)
	wantCorruption(t, err, heapFile)
	must(db.Session().Exec(t.Context(), "DROP TABLE t"))
	if left := must(crashed.List(dataDir + "/base")); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestEveryByteOfTheCommitLogCounts(t *testing.T) {
	a := newAuthor(0)
	sound, _ := build(t, create("t", "heap", false, false), a.insert("t", 5, 32),
		run("BEGIN; INSERT INTO t VALUES (-1, ''); ROLLBACK"), a.insert("t", 5, 32))
	const name = "pg_xact/0000"
	db := must(open(sound.Crash(0, nil)))
	want := must(observe(db))
	must(0, db.Close())
	for at := range must(disk.ReadFile(sound, dataDir+"/"+name)) {
		for _, mask := range []byte{0x03, 0x0C, 0x30, 0xC0, 0x40, 0xFF} {
			damaged := sound.Crash(0, nil)
			tamper(damaged, name, func(data []byte) { data[at] ^= mask })
			db, err := open(damaged)
			if err != nil {
				wantCorruption(t, err, "pg_xact")
				continue
			}
			if got := must(observe(db)); !maps.Equal(got, want) {
				t.Errorf("byte %d ^ %#x: the tables are %v, want %v", at, mask, got, want)
			}
			must(0, db.Close())
		}
	}
}

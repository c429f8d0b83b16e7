package crashtest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/tam/vfs"
)

// The files of the first table.
const (
	heapFile  = "base/16384"
	toastFile = "base/16385"
)

// build plays steps and returns the disk as a clean close and as a power cut
// leave it.
func build(t *testing.T, steps ...step) (closed, crashed *vfs.Mem) {
	closed = vfs.NewMem()
	p := &player{fs: closed, script: rehearse(steps)}
	defer p.stop()
	if err := p.play(t.Context()); err != nil {
		t.Fatal(err)
	}
	return closed, closed.Crash(0, nil)
}

// tamper changes a file's bytes.
func tamper(disk *vfs.Mem, name string, change func(data []byte)) {
	name = dataDir + "/" + name
	data := make([]byte, must(disk.Size(name)))
	file := must(disk.OpenReadWrite(name))
	must(file.ReadAt(data, 0))
	change(data)
	must(file.WriteAt(data, 0))
	must(0, errors.Join(file.Sync(), file.Close()))
}

// forge changes a page and mends its checksum, as a bug would.
func forge(disk *vfs.Mem, name string, block uint32, change func(*page.Page)) {
	tamper(disk, name, func(data []byte) {
		p := (*page.Page)(data[block*page.Size:])
		change(p)
		p.SetChecksum(checksum.Page(p[:], block, simd.Auto))
	})
}

func wantCorruption(t *testing.T, err error, texts ...string) {
	t.Helper()
	if codeOf(err) != pgerr.DataCorrupted {
		t.Fatalf("got %v, want SQLSTATE %s", err, pgerr.DataCorrupted)
	}
	wantTexts(t, err.Error(), texts)
}

func wantTexts(t *testing.T, got string, texts []string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("no %q in: %s", text, got)
		}
	}
}

func TestDamagedLogStopsRecovery(t *testing.T) {
	const segment = "pg_wal/000000010000000000000001"
	a := newAuthor(0)
	for name, steps := range map[string][]step{
		"the checkpoint's record":    nil,
		"a segment that has a later": {create("t", "heap", false, false), a.insert("t", 1200, 1024)},
	} {
		t.Run(name, func(t *testing.T) {
			_, disk := build(t, steps...)
			block := 50 * min(len(steps), 1)
			tamper(disk, segment, func(data []byte) { data[block*page.Size+60] ^= 1 })
			for range 2 { // the first refusal must not have destroyed the evidence
				_, err := open(disk)
				wantCorruption(t, err, segment, "block ", "offset ")
			}
		})
	}
}

func TestBadChecksumNamesItsBlock(t *testing.T) {
	disk, _ := build(t, create("t", "heap", false, false), newAuthor(0).insert("t", 500, 32))
	tamper(disk, heapFile, func(data []byte) { data[3*page.Size-1] ^= 1 })
	db := must(open(disk))
	defer func() { _ = db.Close() }()
	_, err := observe(db)
	wantCorruption(t, err, heapFile, "block 2")
}

func TestCheckFindsDamage(t *testing.T) {
	a := newAuthor(0)
	sound, _ := build(t, create("t", "heap", true, false), a.insert("t", 500, 32), a.copy("t", 10, 9000, ""),
		create("l", "lsm", false, false), a.copy("l", 4000, 400, ""))
	for name, test := range map[string]struct {
		plant func(*vfs.Mem)
		want  []string
	}{
		"two flipped bits": {func(disk *vfs.Mem) {
			tamper(disk, heapFile, func(data []byte) { data[5000] ^= 1; data[2*page.Size+5000] ^= 1 })
		}, []string{heapFile, "block 0", "block 2"}},
		"a page in the wrong place": {func(disk *vfs.Mem) {
			tamper(disk, heapFile, func(data []byte) { copy(data[page.Size:], data[:page.Size]) })
		}, []string{heapFile, "block 1"}},
		"a wild line pointer": {func(disk *vfs.Mem) {
			forge(disk, heapFile, 1, func(p *page.Page) { p[page.HeaderSize+1] |= 0x7F })
		}, []string{"block 1", "item 1"}},
		"a key that the index lacks": {func(disk *vfs.Mem) {
			forge(disk, heapFile, 0, func(p *page.Page) { binary.LittleEndian.PutUint32(p.Tuple(1)[24:], 777777) })
		}, []string{"t_pkey", "777777"}},
		"two zeroed pages": {func(disk *vfs.Mem) {
			tamper(disk, heapFile, func(data []byte) { clear(data[:2*page.Size]) })
		}, []string{heapFile, "block 0", "block 1"}},
		"a lost page": {func(disk *vfs.Mem) {
			forge(disk, heapFile, 0, (*page.Page).Init)
		}, []string{"t_pkey"}},
		"a lost TOAST page": {func(disk *vfs.Mem) {
			forge(disk, toastFile, 0, (*page.Page).Init)
		}, []string{"chunk"}},
		"a lost file": {func(disk *vfs.Mem) { must(0, disk.Remove(dataDir+"/"+heapFile)) }, []string{heapFile}},
		"a flipped bit in an sstable": {func(disk *vfs.Mem) {
			for _, name := range must(disk.List(dataDir + "/pebble")) {
				if strings.HasSuffix(name, ".sst") {
					tamper(disk, "pebble/"+name, func(data []byte) { data[len(data)/3] ^= 1 })
				}
			}
		}, []string{"l: ", ".sst"}},
	} {
		t.Run(name, func(t *testing.T) {
			disk := sound.Crash(0, nil)
			test.plant(disk)
			db := must(open(disk))
			defer func() { _ = db.Close() }()
			wantTexts(t, fmt.Sprint(must(db.Check(t.Context()))), test.want)
		})
	}
}

func TestCheckFindsDamageInTheLiveLog(t *testing.T) {
	disk := vfs.NewMem()
	db := must(open(disk))
	defer func() { _ = db.Close() }()
	must(db.Session().Exec(t.Context(), "CREATE TABLE t AS SELECT g FROM generate_series(1, 5000) g"))
	tamper(disk, "pg_wal/000000010000000000000001", func(data []byte) { data[3*page.Size+500] ^= 1 })
	wantTexts(t, fmt.Sprint(must(db.Check(t.Context()))), []string{"000000010000000000000001", "block "})
}

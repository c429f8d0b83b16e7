package smgr

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func smallSegments(fs vfs.FS) *Dir {
	d := NewDir(fs, "/", Inventory{})
	d.segmentBlocks = 4
	return d
}

func TestSegmentsAreOneArray(t *testing.T) {
	mem, id := vfs.NewMem(), ID{Number: 7}
	f, err := smallSegments(mem).Create(id)
	must(t, err)
	_, err = f.Extend(14)
	must(t, err)
	want := make([]byte, 14*blockSize)
	for i := 2 * blockSize; i < 9*blockSize; i++ {
		want[i] = byte(i / blockSize)
	}
	must(t, f.Write(2, slices.Collect(slices.Chunk(want[2*blockSize:9*blockSize], blockSize))...))
	must(t, f.Sync())
	must(t, f.Close())

	f, err = smallSegments(mem.Crash(0, nil)).Open(id)
	must(t, err)
	got := bytes.Repeat([]byte{0xFF}, int(f.Blocks())*blockSize)
	must(t, f.Read(0, got))
	must(t, f.Close())
	if !bytes.Equal(got, want) || f.Place(13) != "base/7.3" {
		t.Errorf("%d blocks came back, the last in %s; want the 14 that were stored", f.Blocks(), f.Place(13))
	}
}

func TestRemoveTakesOneRelation(t *testing.T) {
	mem := vfs.NewMem()
	d := smallSegments(mem)
	must(t, d.Remove(7))
	for _, id := range []ID{{7, Main}, {7, FreeSpaceMap}, {7, VisibilityMap}, {70, Main}} {
		f, err := d.Create(id)
		must(t, err)
		must(t, f.Reach(4))
		must(t, f.Close())
	}
	must(t, d.Remove(7))
	names, err := mem.List(Base)
	must(t, err)
	if slices.Sort(names); !slices.Equal(names, []string{"70", "70.1"}) {
		t.Errorf("left: %v", names)
	}
	if _, err := d.Open(ID{Number: 7}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening it gave %v", err)
	}
}

// scarce is a file system with few descriptors, on which a listing is a fault.
type scarce struct {
	vfs.FS
	open *int
}

func (scarce) List(string) ([]string, error) { return nil, errors.New("a listing is not O(1)") }

func (s scarce) OpenReadWrite(name string) (vfs.File, error) {
	if *s.open > maxOpen {
		return nil, errors.New("too many open files")
	}
	*s.open++
	f, err := s.FS.OpenReadWrite(name)
	return counted{f, s.open}, err
}

type counted struct {
	vfs.File
	open *int
}

func (c counted) Close() error {
	*c.open--
	return c.File.Close()
}

func TestForksOutnumberDescriptors(t *testing.T) {
	mem, open := vfs.NewMem(), 0
	d := NewDir(scarce{mem, &open}, "/", Inventory{})
	content := func(f *File) []byte { return bytes.Repeat([]byte{byte(f.ID.Number)}, blockSize) }
	var files []*File
	for number := range wal.FileNumber(2 * maxOpen) {
		f, err := d.Create(ID{Number: number})
		must(t, err)
		must(t, f.Reach(0))
		must(t, f.Write(0, content(f)))
		files = append(files, f)
	}
	for _, f := range files {
		must(t, f.Sync()) // through another descriptor than the write's
	}
	must(t, d.SyncNames())
	crashed := NewDir(mem.Crash(0, nil), "/", Inventory{})
	for _, f := range files {
		kept, err := crashed.Open(f.ID)
		must(t, err)
		got := make([]byte, blockSize)
		must(t, kept.Read(0, got))
		if !bytes.Equal(got, content(f)) {
			t.Fatalf("%v lost its page", f.ID)
		}
		must(t, errors.Join(kept.Close(), f.Close(), d.Remove(f.ID.Number)))
	}
	if open != 0 || len(d.Inventory().Lengths) != 0 {
		t.Errorf("%d descriptors and %d lengths are left", open, len(d.Inventory().Lengths))
	}
}

func TestSpaceReservedAheadOutlastsAFullDisk(t *testing.T) {
	full := false
	f, err := NewDir(vfs.NewMem().Watch(func(op vfs.Op) error {
		if full && op.Kind == vfs.OpAllocate {
			return syscall.ENOSPC
		}
		return nil
	}), "", Inventory{}).Create(ID{Number: 1})
	must(t, err)
	must(t, f.Reach(4*maxStride))
	must(t, f.Reach(5*maxStride-1)) // which uses up that stride
	f.ReserveAhead()

	full = true
	_, err = f.Extend(maxStride)
	must(t, err)
	f.ReserveAhead()
	if _, err := f.Extend(1); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a block without space was handed out: %v", err)
	}
	must(t, f.Write(f.Blocks()-1, make([]byte, blockSize)))
}

package inspect

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// segmentBlocks is how many blocks a relation keeps in each of its files.
const segmentBlocks = 1 << 30 / page.Size

// Block is a page, and where it came from.
type Block struct {
	Path   string
	Number uint32 // in the relation, which is what its checksum covers
	Page   page.Page
	// Fate tells what became of a transaction. Without it, only hint bits tell.
	Fate func(tam.XID) tam.Status
	// InMemory says that the page is the buffer pool's, whose checksum is not kept up.
	InMemory bool
}

// ReadBlock reads the n-th page from the start of a relation's file. Beyond
// 1 GB that is in a later segment: 16384.1 follows 16384.
func ReadBlock(path string, n uint32) (*Block, error) {
	b := &Block{Path: path, Number: n, Fate: fatesNear(path)}
	suffix := filepath.Ext(path)
	if segment, err := strconv.ParseUint(strings.TrimPrefix(suffix, "."), 10, 15); err == nil {
		path = strings.TrimSuffix(path, suffix)
		b.Number += uint32(segment) * segmentBlocks
	}
	// An exported relation may be longer, in one file.
	if info, err := os.Stat(b.Path); err == nil && n >= segmentBlocks && info.Size() == segmentBlocks*page.Size {
		b.Path, n = fmt.Sprintf("%s.%d", path, b.Number/segmentBlocks), n%segmentBlocks
	}
	file, err := os.Open(b.Path)
	if err != nil {
		return nil, pgerr.From(err)
	}
	defer func() { _ = file.Close() }() // it was only read
	if info, err := file.Stat(); err == nil && int64(n) >= info.Size()/page.Size && !info.IsDir() {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "block number %d is out of range for file %q", n, b.Path).
			WithDetail("The file has %d bytes, and a block has %d.", info.Size(), page.Size)
	}
	if _, err := file.ReadAt(b.Page[:], int64(n)*page.Size); err != nil {
		return nil, pgerr.From(err)
	}
	return b, nil
}

// ParseTypes describes a file that has no catalog, from a list of types such
// as "int, numeric(10,2), text".
func ParseTypes(list string) (*slot.Desc, error) {
	var columns []slot.Column
	for i, name := range typeInList.FindAllString(list, -1) {
		var t slot.Type
		if err := t.UnmarshalText([]byte(name)); err != nil {
			return nil, err
		}
		columns = append(columns, slot.Column{Name: strconv.Itoa(i + 1), Type: t})
	}
	return slot.NewDesc(columns...), nil
}

// typeInList matches up to a comma that is outside parentheses.
var typeInList = regexp.MustCompile(`(?:\([^)]*\)|[^,])+`)

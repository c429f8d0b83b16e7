package decode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Records returns the resource managers of a program whose options are these. It
// has to start the access methods, which it does on an empty database in memory.
func Records(options ...tamsim.Option) (wal.Describer, error) {
	db, err := tamsim.Open("db", append(slices.Clip(options), tamsim.WithFS(vfs.NewMem()), tamsim.WithSetting("wal_segment_size", "1MB"))...)
	if err != nil {
		return nil, err
	}
	return db.Records(), db.Close()
}

// Record names every byte of a WAL record, which r is the decoded form of. Package
// wal draws the layout. Desc describes the rows of its first page.
func Record(raw []byte, r *wal.Record, records wal.Describer, desc *slot.Desc) []Part {
	c := &cutter{bytes: raw}
	c.recordHeader(r, records.Kind(r))
	headersEnd := len(raw) - len(r.Main)
	for _, b := range r.Blocks {
		c.blockHeader(b)
		headersEnd -= b.ImageLength + len(b.Data)
	}
	c.begin("main header")
	c.take(Meaning{"main data length", Header, "A marker, and the length of the data that belongs to no one page."},
		headersEnd-c.at, fmt.Sprint(len(r.Main)))

	d, err := records.Describe(r)
	if err != nil {
		d = wal.Description{} // its bytes are then shown uncut
	}
	for i, b := range r.Blocks {
		c.begin("page image")
		c.take(Meaning{"page image", Image, "The whole page but for its free space. Redo puts it in place of whatever the disk holds."}, b.ImageLength, "")
		end := c.at + len(b.Data)
		c.begin(fmt.Sprintf("block %d data", b.Block))
		c.fields(FieldsOf(d, i), end, desc)
		c.until(Meaning{"block data", Data, "What redo needs to repeat the change to this page."}, end)
	}
	c.begin("main data")
	c.fields(d.Main, len(raw), desc)
	c.until(Meaning{"main data", Data, "What redo needs that belongs to no one page."}, len(raw))
	return c.done()
}

// FieldsOf returns the fields of the data of a record's i-th block.
func FieldsOf(d wal.Description, i int) []wal.Field {
	if i < len(d.Data) {
		return d.Data[i]
	}
	return nil
}

// Fields names every byte of a record's main data, or of a block's.
func Fields(data []byte, fields []wal.Field, desc *slot.Desc) []Part {
	c := &cutter{bytes: data}
	c.begin("")
	c.fields(fields, len(data), desc)
	c.until(Meaning{Name: "data", Role: Data}, len(data))
	return c.done()
}

func (c *cutter) recordHeader(r *wal.Record, name string) {
	manager, kind, _ := strings.Cut(name, "/")
	c.begin("header")
	c.number(Meaning{"xl_tot_len", Header, "The length of the whole record."}, 4)
	c.number(Meaning{"xl_xid", Header, "The transaction that wrote the record."}, 4)
	c.take(Meaning{"xl_prev", Header, "Where the record before this one starts. Leftovers of an older log do not link up."}, 8, r.Prev.String())
	c.take(Meaning{"xl_info", Header, "The kind of change."}, 1, kind)
	c.take(Meaning{"xl_rmgr", Header, "The resource manager: the code that can redo this record."}, 1, manager)
	c.take(alignment, 2, "")
	c.bits(Meaning{"xl_crc", Header, "A CRC-32C of the record. Recovery ends at the first record that fails it."}, 4)
}

func (c *cutter) blockHeader(b wal.BlockRef) {
	const sameFile = 0x80
	c.begin("which page")
	c.number(Meaning{"block id", Header, "A record numbers the pages that it changes."}, 1)
	flags := c.bits(Meaning{"fork and flags", Header, "0x10: has an image. 0x20: has data. 0x40: redo starts from an empty page. 0x80: same file as before."}, 1)
	c.number(Meaning{"data length", Header, "How many bytes of data this page has further on."}, 2)
	if b.ImageLength > 0 {
		c.number(Meaning{"image length", Header, "The page's 8192 bytes, less its free space."}, 2)
		c.number(Meaning{"hole offset", Header, "Where the free space was cut out of the image."}, 2)
		c.bits(Meaning{"image flags", Header, "0x1: has a hole. 0x2: redo must restore it."}, 1)
	}
	if flags&sameFile == 0 {
		c.number(Meaning{"tablespace", Header, "The first of three numbers that name the file."}, 4)
		c.number(Meaning{"database", Header, "The second of three numbers that name the file."}, 4)
		c.number(Meaning{"file", Header, "The relation's file number."}, 4)
	}
	c.number(Meaning{"block", Header, "The page's number in its file."}, 4)
}

// fields cuts what a resource manager has described, as far as that lies before end.
func (c *cutter) fields(fields []wal.Field, end int, desc *slot.Desc) {
	for _, f := range fields {
		if f.Size < 0 || c.at+f.Size > end {
			return
		}
		if f.Group != "" {
			c.begin(f.Group)
		}
		switch m := (Meaning{f.Name, Header, f.Note}); {
		case f.Form == wal.Padding:
			c.take(alignment, f.Size, "")
		case f.Form == wal.TupleBody && BodyAt+f.Size > slot.TupleHeaderSize:
			c.tupleBody(append(make(slot.Tuple, BodyAt), c.bytes[c.at:][:f.Size]...), desc)
		case f.Size > 8:
			c.take(Meaning{f.Name, Data, f.Note}, f.Size, "")
		case f.Form == wal.Bits:
			c.bits(m, f.Size)
		default:
			c.number(m, f.Size)
		}
	}
}

// BodyAt is where in its tuple a [wal.TupleBody] starts.
const BodyAt = 18

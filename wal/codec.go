package wal

import "github.com/tamsim/tamsim/internal/base/pgerr"

// Codec sees every record of a log as it is written and as it is read back, and may
// store it in another form: compressed, for instance. It is given whole records, and
// replaces what follows their header of [HeaderSize] bytes. The log marks such a record
// in its header, and sees to the length and the CRC.
//
// Neither method may change or keep the record. Encode runs under the log's lock, so
// its calls never overlap. Decode may be called at any time.
type Codec interface {
	// Encode appends to dst, which holds the header, what is to follow that. To leave
	// the record as it is, it appends nothing.
	Encode(dst, record []byte) []byte
	// Decode appends what did follow the header of a record that Encode replaced.
	// It must refuse the work of another codec.
	Decode(dst, record []byte) ([]byte, error)
}

// infoEncoded marks a record whose body is a codec's. PostgreSQL 18 leaves the bit free.
const infoEncoded = 0x04

// encode returns a record as it is to be stored, which lasts until the next call.
func (l *Log) encode(record []byte) []byte {
	l.encoded = l.dir.Codec.Encode(append(l.encoded[:0], record[:HeaderSize]...), record)
	if len(l.encoded) == HeaderSize {
		return record
	}
	l.encoded[infoOffset] |= infoEncoded
	finishRecord(l.encoded)
	return l.encoded
}

// decode parses the record at an LSN. That has passed its CRC, so no failure here is
// a torn end of the log.
func (r *Reader) decode(at LSN) (record *Record, err error) {
	const hint = "Open the directory with the program that wrote it. Nothing has been erased."
	plain := r.raw
	if plain[infoOffset]&infoEncoded != 0 {
		if r.dir.Codec == nil {
			return nil, pgerr.New(pgerr.UndefinedObject, "the WAL record at %v needs a WAL codec, and this program has none", at).WithHint(hint)
		}
		plain, err = r.dir.Codec.Decode(append(r.expanded[:0], r.raw[:HeaderSize]...), r.raw)
		r.expanded = plain
	}
	if err == nil {
		record, err = r.decoder.decode(plain)
	}
	if err != nil {
		return nil, pgerr.New(pgerr.DataCorrupted, "could not decode the WAL record at %v: %w", at, err).WithHint(hint)
	}
	record.Info &^= infoEncoded
	return record, nil
}

package wal

import (
	"bytes"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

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
func (l *Log) encode(record []byte) ([]byte, error) {
	stored, err := recode(l.encoded, record, func(dst, record []byte) ([]byte, error) {
		return l.dir.Codec.Encode(dst, record), nil
	})
	if err != nil || len(stored) == HeaderSize || bytes.Equal(stored, record) {
		return record, err
	}
	stored[infoOffset] |= infoEncoded
	finishRecord(stored)
	l.encoded = stored
	return stored, nil
}

// recode calls a method of a codec, with buf as its memory. It makes an error of a panic,
// which would leave locks held, and of a result that could not be read as a record.
func recode(buf, record []byte, method func(dst, record []byte) ([]byte, error)) (out []byte, err error) {
	header := record[:HeaderSize]
	err = pgerr.Catch(func() error {
		out, err = method(append(buf[:0], header...), record)
		return err
	})
	if err == nil && (!bytes.HasPrefix(out, header) || len(out) > maxRecordLength) {
		err = pgerr.New(pgerr.InternalError, "the WAL codec must append to the header in dst, up to %d bytes in all", maxRecordLength)
	}
	return out, err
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
		plain, err = recode(r.expanded, r.raw, r.dir.Codec.Decode)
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

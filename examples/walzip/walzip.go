package main

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/zstd"

	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/wal"
)

// Threshold is the length over which a record is compressed. One log serves all
// sessions, so it is fixed at start.
var Threshold = tam.Setting{Name: "walzip.threshold", Default: "512", Min: 32, Max: 1 << 30, AtStart: true}

// A compressed record has the patch's layout:
//
//	| the log's header 24 | length before 4 | method 1 | 0 3 | a zstd frame |
const (
	methodAt   = wal.HeaderSize + 4
	frameAt    = wal.HeaderSize + 8
	methodZstd = 0x10
)

// zipper is a [wal.Codec].
type zipper struct {
	threshold int
	encoder   *zstd.Encoder
	decoder   *zstd.Decoder
}

// Open returns the codec of one database.
func Open(settings tam.Settings) (wal.Codec, error) {
	// The record's own CRC covers the frame, and the log encodes one record at a time.
	encoder, encoderErr := zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
	decoder, decoderErr := zstd.NewReader(nil)
	return &zipper{settings.Int(Threshold.Name), encoder, decoder}, errors.Join(encoderErr, decoderErr)
}

func (z *zipper) Encode(dst, record []byte) []byte {
	if len(record) <= z.threshold {
		return dst
	}
	zipped := binary.LittleEndian.AppendUint32(dst, uint32(len(record)))
	zipped = append(zipped, methodZstd, 0, 0, 0)
	zipped = z.encoder.EncodeAll(record[wal.HeaderSize:], zipped)
	if len(zipped) >= len(record) {
		return dst
	}
	return zipped
}

func (z *zipper) Decode(dst, record []byte) ([]byte, error) {
	if len(record) < frameAt || record[methodAt] != methodZstd {
		return nil, errors.New("walzip did not compress it")
	}
	return z.decoder.DecodeAll(record[frameAt:], dst)
}

package query

import (
	"crypto/md5"
	byteorder "encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func pure(result slot.Type, run func(*callSite) slot.Datum, params ...slot.Type) function {
	return function{params: params, result: result, run: run}
}

func volatile(result slot.Type, run func(*callSite) slot.Datum, params ...slot.Type) function {
	return function{params: params, result: result, run: run, volatile: true}
}

func lacking(params ...slot.Type) function { return function{params: params} }

func rounding(round func(float64) float64) function {
	return pure(slot.Float8, func(c *callSite) slot.Datum { return slot.FloatDatum(round(c.args[0].Float())) }, slot.Float8)
}

var functions = map[string][]function{
	"repeat":    {pure(slot.Text, repeat, slot.Text, slot.Int4)},
	"left":      {pure(slot.Text, left, slot.Text, slot.Int4)},
	"right":     {pure(slot.Text, right, slot.Text, slot.Int4)},
	"substr":    substrings,
	"substring": append([]function{lacking(slot.Text, slot.Text), lacking(slot.Text, slot.Text, slot.Text)}, substrings...),
	"chr":       {pure(slot.Text, chr, slot.Int4)},
	"md5":       {pure(slot.Text, md5Hex, slot.Text), pure(slot.Text, md5Hex, slot.Bytea)},
	"length": {
		pure(slot.Int4, length, slot.Text), pure(slot.Int4, octets, slot.Bytea),
		lacking(slot.Bytea, slot.Text),
	},
	"octet_length": {
		pure(slot.Int4, octets, slot.Text), pure(slot.Int4, octets, slot.Char), pure(slot.Int4, octets, slot.Bytea),
	},

	"abs":   {abs(slot.Float8), abs(slot.Float4), abs(slot.Numeric), abs(slot.Int8), abs(slot.Int4), abs(slot.Int2)},
	"floor": {rounding(math.Floor), lacking(slot.Numeric)},
	"ceil":  {rounding(math.Ceil), lacking(slot.Numeric)},
	"trunc": {rounding(math.Trunc), lacking(slot.Numeric), lacking(slot.Numeric, slot.Int4)},
	"round": {
		rounding(math.RoundToEven),
		pure(slot.Numeric, roundNumeric, slot.Numeric), pure(slot.Numeric, roundNumeric, slot.Numeric, slot.Int4),
	},
	"random": {
		volatile(slot.Float8, func(*callSite) slot.Datum { return slot.FloatDatum(rand.Float64()) }),
		volatile(slot.Int4, randomInt, slot.Int4, slot.Int4), volatile(slot.Int8, randomInt, slot.Int8, slot.Int8),
		lacking(slot.Numeric, slot.Numeric),
	},
	"gen_random_uuid": {volatile(slot.UUID, randomUUID)},

	// These hold still for a transaction, and so are constants to a statement.
	"now": {pure(slot.TimestampTZ, now)}, "current_timestamp": {pure(slot.TimestampTZ, now)},
	"transaction_timestamp": {pure(slot.TimestampTZ, now)}, "localtimestamp": {pure(slot.Timestamp, localNow)},
	"current_date": {pure(slot.Date, today)},

	"nextval": {onSequence(nextval)}, "currval": {onSequence(currval)},
	"setval":                 {onSequence(setval, slot.Int8), onSequence(setval, slot.Int8, slot.Bool)},
	"pg_get_serial_sequence": {pure(slot.Text, onRelation(Host.SerialSequence), slot.Text, slot.Text)},

	"pg_relation_filepath":      {volatile(slot.Text, onRelation(Host.RelationFilePath), regclass)},
	"pg_relation_size":          {volatile(slot.Int8, relationSize, regclass), volatile(slot.Int8, relationSize, regclass, slot.Text)},
	"pg_size_pretty":            {sizePretty(slot.Int8), sizePretty(slot.Numeric)},
	"pg_current_wal_insert_lsn": {volatile(lsn, insertLSN)}, "pg_current_wal_lsn": {volatile(lsn, insertLSN)},
	// No advisory lock is ever held. A pool calls this one to be sure.
	"pg_advisory_unlock_all": {pure(slot.Text, func(*callSite) slot.Datum { return slot.BytesDatum(nil) })},
	"version":                {pure(slot.Text, version)},
	"pg_wal_lsn_diff":        {pure(slot.Numeric, func(c *callSite) slot.Datum { return lsnDiff(c.args[0], c.args[1]) }, lsn, lsn)},
}

var substrings = []function{
	pure(slot.Text, substring, slot.Text, slot.Int4), pure(slot.Text, substring, slot.Text, slot.Int4, slot.Int4),
	lacking(slot.Bytea, slot.Int4), lacking(slot.Bytea, slot.Int4, slot.Int4),
}

func repeat(c *callSite) slot.Datum {
	unit := c.args[0].Bytes()
	out, ok := c.alloc(int64(len(unit)) * max(0, c.args[1].Int()))
	if !ok {
		return null
	}
	for n := copy(out, unit); n < len(out); {
		n += copy(out[n:], out[:n])
	}
	return slot.BytesDatum(out)
}

// cut splits text after n characters.
func cut(text []byte, n int64) (head, tail []byte) {
	head = pgtype.Truncate(text, int(max(0, min(n, int64(len(text))))))
	return head, text[len(head):]
}

func left(c *callSite) slot.Datum {
	n := c.args[1].Int()
	if n < 0 {
		n += length(c).Int()
	}
	head, _ := cut(c.args[0].Bytes(), n)
	return slot.BytesDatum(head)
}

func right(c *callSite) slot.Datum {
	skip := -c.args[1].Int()
	if skip <= 0 {
		skip += length(c).Int()
	}
	_, tail := cut(c.args[0].Bytes(), skip)
	return slot.BytesDatum(tail)
}

func substring(c *callSite) slot.Datum {
	text, skip := c.args[0].Bytes(), c.args[1].Int()-1
	if len(c.args) == 3 {
		if c.args[2].Int() < 0 {
			return c.fail(pgerr.New(pgerr.SubstringError, "negative substring length not allowed"))
		}
		text, _ = cut(text, skip+c.args[2].Int())
	}
	_, text = cut(text, skip)
	return slot.BytesDatum(text)
}

func chr(c *callSite) slot.Datum {
	switch r := rune(c.args[0].Int()); {
	case r < 0:
		return c.fail(pgerr.New(pgerr.InvalidParameterValue, "character number must be positive"))
	case r == 0:
		return c.fail(pgerr.New(pgerr.ProgramLimitExceeded, "null character not permitted"))
	case r > utf8.MaxRune:
		return c.fail(pgerr.New(pgerr.ProgramLimitExceeded, "requested character too large for encoding: %d", r))
	case !utf8.ValidRune(r):
		return c.fail(pgerr.New(pgerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", r))
	default:
		return slot.BytesDatum(utf8.AppendRune(c.arena.Alloc(utf8.UTFMax)[:0], r))
	}
}

func md5Hex(c *callSite) slot.Datum {
	sum := md5.Sum(c.args[0].Bytes())
	c.work += len(c.args[0].Bytes())
	return slot.BytesDatum(hex.AppendEncode(c.arena.Alloc(2 * md5.Size)[:0], sum[:]))
}

func octets(c *callSite) slot.Datum { return slot.IntDatum(int64(len(c.args[0].Bytes()))) }
func length(c *callSite) slot.Datum { return slot.IntDatum(int64(utf8.RuneCount(c.args[0].Bytes()))) }

func abs(t slot.Type) function {
	zero, _ := t.Parse([]byte("0"), new(slot.Arena))
	return pure(t, func(c *callSite) slot.Datum {
		if d := c.args[0]; t.Compare(d, zero) < 0 || isFloat(t) && math.Signbit(d.Float()) {
			return c.negate(t, d)
		}
		return c.args[0]
	}, t)
}

// roundNumeric rounds as a cast to the widest numeric(p, s) does.
func roundNumeric(c *callSite) slot.Datum {
	const maxPrecision = 1000
	scale := 0
	if len(c.args) == 2 {
		scale = int(c.args[1].Int())
	}
	if mod, err := numeric.Typmod(maxPrecision, scale); err == nil {
		if n, err := numeric.Numeric(c.args[0].Bytes()).Fit(mod, &c.arena); err == nil {
			return slot.BytesDatum(n)
		}
	}
	return c.fail(pgerr.Unsupported("rounding to more than 1000 digits"))
}

func randomInt(c *callSite) slot.Datum {
	low, high := c.args[0].Int(), c.args[1].Int()
	switch span := uint64(high-low) + 1; {
	case low > high:
		return c.fail(pgerr.New(pgerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound"))
	case span == 0: // all 64 bits
		return slot.IntDatum(int64(rand.Uint64()))
	default:
		return slot.IntDatum(low + int64(rand.Uint64N(span)))
	}
}

func randomUUID(c *callSite) slot.Datum {
	u := c.arena.Alloc(pgtype.UUIDSize)
	byteorder.BigEndian.PutUint64(u, rand.Uint64()&^0xF000|0x4000) // version 4
	byteorder.BigEndian.PutUint64(u[8:], rand.Uint64()>>2|1<<63)   // of RFC 9562
	return slot.BytesDatum(u)
}

func version(c *callSite) slot.Datum {
	return c.text([]byte("PostgreSQL 18.0 (tamsim) on " + runtime.GOARCH + "-" + runtime.GOOS))
}

var relationSize = onRelation(Host.RelationSize)

func insertLSN(c *callSite) slot.Datum { return slot.IntDatum(int64(c.env.WALInsertLSN())) }

func lsnDiff(x, y slot.Datum) slot.Datum {
	return slot.BytesDatum(numeric.FromInt(x.Int()-y.Int(), pgtype.GoHeap{}))
}

// onRelation is a function that the host answers, about the relation that its first argument names.
func onRelation(ask func(Host, sql.Name, ...slot.Datum) (slot.Datum, error)) func(*callSite) slot.Datum {
	return func(c *callSite) slot.Datum {
		name, err := relationName(c.args[0])
		if err != nil {
			return c.fail(err)
		}
		return c.result(ask(c.env.Host, name, c.args[1:]...))
	}
}

// sizePretty is pg_size_pretty. It takes the smallest unit in which the size,
// once rounded, is under 10240.
func sizePretty(t slot.Type) function {
	return pure(slot.Text, func(c *callSite) slot.Datum {
		number := string(t.AppendText(nil, c.args[0]))
		whole, _, _ := strings.Cut(number, ".")
		size, finite := new(big.Int).SetString(whole, 10)
		if !finite {
			return c.text([]byte(number + " PB"))
		}
		shown, unit := size, "bytes"
		for i, name := range []string{"kB", "MB", "GB", "TB", "PB"} {
			if shown.CmpAbs(big.NewInt(10<<10)) >= 0 {
				halves := new(big.Int).Quo(size, big.NewInt(1<<(10*i+9)))
				shown = halves.Quo(halves.Add(halves, big.NewInt(int64(size.Sign()))), big.NewInt(2))
				number, unit = shown.String(), name
			}
		}
		return c.text([]byte(number + " " + unit))
	}, t)
}

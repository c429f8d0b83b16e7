package slot

// Type is a column's type, with its modifier if it has one, as in varchar(20).
// To tell which type it is, compare [Type.Base] with the constants.
type Type uint64

// The types, without modifiers.
const (
	Bool Type = iota + 1
	Int2
	Int4
	Int8
	Float4
	Float8
	Numeric
	Text
	Varchar
	Char
	Bytea
	Date
	Timestamp
	TimestampTZ
	UUID
	JSON
)

// layout is how a type's values lie in a tuple.
type layout uint8

const (
	byte1 layout = iota
	int16le
	int32le
	word64le // integers and float8 alike: the datum's own bits
	float32le
	bytes16
	varlena
)

var layouts = [...]struct{ size, align int }{
	byte1: {1, 1}, int16le: {2, 2}, int32le: {4, 4}, word64le: {8, 8},
	float32le: {4, 4}, bytes16: {16, 1}, varlena: {-1, 4},
}

type typeInfo struct {
	oid    uint32
	layout layout
	names  []string // as PostgreSQL prints it, then its aliases
}

var types = [...]typeInfo{
	Bool:        {16, byte1, []string{"boolean", "bool"}},
	Int2:        {21, int16le, []string{"smallint", "int2"}},
	Int4:        {23, int32le, []string{"integer", "int4", "int"}},
	Int8:        {20, word64le, []string{"bigint", "int8"}},
	Float4:      {700, float32le, []string{"real", "float4"}},
	Float8:      {701, word64le, []string{"double precision", "float8", "float"}},
	Numeric:     {1700, varlena, []string{"numeric", "decimal", "dec"}},
	Text:        {25, varlena, []string{"text"}},
	Varchar:     {1043, varlena, []string{"character varying", "varchar", "char varying"}},
	Char:        {1042, varlena, []string{"bpchar", "character", "char"}},
	Bytea:       {17, varlena, []string{"bytea"}},
	Date:        {1082, int32le, []string{"date"}},
	Timestamp:   {1114, word64le, []string{"timestamp without time zone", "timestamp"}},
	TimestampTZ: {1184, word64le, []string{"timestamp with time zone", "timestamptz"}},
	UUID:        {2950, bytes16, []string{"uuid"}},
	JSON:        {114, varlena, []string{"json"}},
}

// Base returns t without its modifier.
func (t Type) Base() Type { return t & 0xFF }

// Mod returns the modifier as PostgreSQL encodes it in atttypmod, or -1.
func (t Type) Mod() int32 { return int32(t>>32) - 1 }

func (t Type) withMod(mod int32) Type { return t.Base() | Type(uint32(mod+1))<<32 }

// OID returns the type's number in PostgreSQL's catalog.
func (t Type) OID() uint32 { return types[t.Base()].oid }

// Len returns the size of a stored value, or -1 for a varlena.
func (t Type) Len() int { return layouts[t.layout()].size }

// Align returns the multiple of bytes at which a stored value starts.
func (t Type) Align() int { return layouts[t.layout()].align }

func (t Type) layout() layout { return types[t.Base()].layout }

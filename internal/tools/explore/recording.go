package explore

import (
	"encoding/json"

	"github.com/tamsim/tamsim/internal/tools/decode"
)

// A Recording is all that the page draws. page/recording.js declares the same
// types for the script.
type Recording struct {
	Lessons []*lesson `json:"lessons"`
	tables
	stepBytes int // in JSON
}

// tables hold once what many steps share.
type tables struct {
	Meanings table[decode.Meaning] `json:"meanings"`
	Fields   table[fieldView]      `json:"fields"`
	Parts    table[partView]       `json:"parts"`
	Inputs   table[input]          `json:"inputs"`
	Holdings table[holding]        `json:"holdings"`
	Pages    table[pageView]       `json:"pages"`
	Copies   table[copies]         `json:"copies"`
	Records  table[walView]        `json:"records"`
	Trees    table[tree]           `json:"trees"`
}

func (t *tables) size() int {
	return t.Meanings.size + t.Fields.size + t.Parts.size + t.Inputs.size + t.Holdings.size +
		t.Pages.size + t.Copies.size + t.Records.size + t.Trees.size
}

// ref is a place in a table, counted from 1. Zero is none.
type ref[T any] int

// table is a list of distinct values. It only grows, so a copy of the struct is
// the table as it was.
type table[T any] struct {
	values []json.RawMessage
	places map[string]ref[T]
	size   int // in JSON
}

func (t *table[T]) add(value T) ref[T] {
	text := marshal(value)
	if place := t.places[string(text)]; place != 0 && int(place) <= len(t.values) {
		return place
	}
	if t.places == nil {
		t.places = map[string]ref[T]{}
	}
	t.values = append(t.values, text)
	t.size += len(text) + len(",")
	t.places[string(text)] = ref[T](len(t.values))
	return ref[T](len(t.values))
}

func (t table[T]) MarshalJSON() ([]byte, error) {
	return json.Marshal(append([]json.RawMessage{nil}, t.values...))
}

// list is a slice that is [] in JSON when it is nil.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

// marshal is for the types of this file, which hold nothing that JSON lacks.
// It escapes <, > and &, so no text can end the script element that holds it.
func marshal[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// view is one of the pictures that a lesson can show.
type view string

const (
	inputView view = "input"
	slotView  view = "slot"
	bytesView view = "page"
	logView   view = "wal"
	indexView view = "index"
	crashView view = "crash"
)

type lesson struct {
	Name     string      `json:"name"`
	Title    string      `json:"title"`
	Question string      `json:"question"`
	Opening  string      `json:"opening"`
	Answer   string      `json:"answer"`
	Script   string      `json:"script"`
	Stopped  string      `json:"stopped"` // why the recording ends early, if it does
	Views    list[view]  `json:"views"`
	Counters []string    `json:"counters"`
	Runs     [2]run      `json:"runs"`
	Frames   list[frame] `json:"frames"`
}

// run is what one design did. Its step 0 is the state before it began.
type run struct {
	Design     string       `json:"design"`
	About      string       `json:"about"`
	Statements list[string] `json:"statements"`
	Steps      []step       `json:"steps"`
}

// frame is a place on the timeline: the step at which each design stands.
type frame struct {
	Steps  [2]int `json:"steps"`
	Row    int    `json:"row"`
	Folded int    `json:"folded"` // how many frames this one stands for, if several
}

// caption says what happened, and where in the code.
type caption struct {
	Says     string `json:"says"`
	Go       string `json:"go"`
	Postgres string `json:"postgres"`
	View     view   `json:"view"`
}

type step struct {
	caption
	Statement int               `json:"statement"`
	Counts    []int64           `json:"counts"`
	Input     ref[input]        `json:"input"`
	Holding   ref[holding]      `json:"holding"`
	Page      ref[pageView]     `json:"page"`
	Changed   list[span]        `json:"changed"`
	Copies    list[ref[copies]] `json:"copies"`
	Log       logStrip          `json:"log"`
	Tree      ref[tree]         `json:"tree"`
	Down      bool              `json:"down"` // the power is off
}

// span is the offsets from the first up to, but without, the second.
type span [2]int

type fieldView struct {
	Meaning ref[decode.Meaning] `json:"meaning"`
	Size    int                 `json:"size"`
	Value   string              `json:"value"`
}

type partView struct {
	Name   string               `json:"name"`
	At     int                  `json:"at"`
	Hex    string               `json:"hex"` // empty for a long run of zeros
	Fields list[ref[fieldView]] `json:"fields"`
}

// input is a window on COPY's input.
type input struct {
	At    int64      `json:"at"`
	Hex   string     `json:"hex"`
	How   string     `json:"how"` // a letter for each byte: how it was scanned
	From  int64      `json:"from"`
	To    int64      `json:"to"` // this step took the bytes from From to here
	Masks list[mask] `json:"masks"`
}

type mask struct {
	Name string `json:"name"`
	Note string `json:"note"`
	Bits string `json:"bits"` // lowest first
}

// holding is the row in the executor's slot, and the buffers.
type holding struct {
	Row     int             `json:"row"`
	Arrived form            `json:"arrived"`
	Values  list[value]     `json:"values"`
	More    int             `json:"more"` // values left out
	Tuple   ref[partView]   `json:"tuple"`
	Buffers list[rowBuffer] `json:"buffers"`
}

type value struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type rowBuffer struct {
	Table    string `json:"table"`
	Kind     string `json:"kind"`
	Rows     int    `json:"rows"`
	MaxRows  int    `json:"maxRows"`
	Bytes    int    `json:"bytes"`
	MaxBytes int    `json:"maxBytes"`
	Cause    string `json:"cause"` // of the flush that is under way
}

type pageView struct {
	Name     string          `json:"name"`
	State    pageState       `json:"state"`
	Parts    []ref[partView] `json:"parts"`
	Lanes    []string        `json:"lanes"`
	Checksum string          `json:"checksum"`
}

// copies is a page as the buffer pool and the disk have it, if they do.
type copies struct {
	Name   string   `json:"name"`
	Dirty  bool     `json:"dirty"`
	Memory *summary `json:"memory"`
	Disk   *summary `json:"disk"`
}

type summary struct {
	Items int    `json:"items"`
	Used  int    `json:"used"`
	LSN   string `json:"lsn"`
}

type walView struct {
	Name    string          `json:"name"`
	LSN     string          `json:"lsn"`
	Size    int             `json:"size"`
	Payload int             `json:"payload"`
	Image   int             `json:"image"`
	Parts   []ref[partView] `json:"parts"`
}

type logStrip struct {
	Entries list[logEntry] `json:"entries"`
	Earlier int            `json:"earlier"` // records before the first entry
	Current int            `json:"current"` // the entry to show
	Flushed string         `json:"flushed"`
}

type logEntry struct {
	Record ref[walView] `json:"record"`
	State  string       `json:"state"`
}

type tree struct {
	Name   string       `json:"name"`
	Levels [][]treeNode `json:"levels"` // from the root down
	Hidden int          `json:"hidden"` // pages that are not drawn
}

type treeNode struct {
	Block  uint32 `json:"block"`
	Parent uint32 `json:"parent"` // 0 if no page points to it yet
	Items  int    `json:"items"`
	Used   int    `json:"used"`
	First  string `json:"first"`
	Last   string `json:"last"`
	State  string `json:"state"`
}

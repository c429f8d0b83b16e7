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
	Texts    table[string]         `json:"texts"`
	Meanings table[decode.Meaning] `json:"meanings"`
	Fields   table[fieldView]      `json:"fields"`
	Parts    table[partView]       `json:"parts"`
	Inputs   table[input]          `json:"inputs"`
	Holdings table[holding]        `json:"holdings"`
	Pages    table[pageView]       `json:"pages"`
	Copies   table[copiesView]     `json:"copies"`
	Records  table[walView]        `json:"records"`
	Trees    table[tree]           `json:"trees"`
}

func (t *tables) size() int {
	return t.Texts.size + t.Meanings.size + t.Fields.size + t.Parts.size + t.Inputs.size + t.Holdings.size +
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
	Name     string       `json:"name"`
	Title    string       `json:"title"`
	Question string       `json:"question"`
	Opening  string       `json:"opening"`
	Answer   string       `json:"answer"`
	Script   string       `json:"script"`
	Settings list[string] `json:"settings"` // of both designs
	Stopped  string       `json:"stopped"`  // why the recording ends early, if it does
	Views    list[view]   `json:"views"`
	Counters []string     `json:"counters"`
	Runs     [2]run       `json:"runs"`
	Frames   list[*frame] `json:"frames"`
}

// run is what one design did.
type run struct {
	Design  string        `json:"design"`
	Given   string        `json:"given"` // the design as --designs spells it
	About   string        `json:"about"`
	Knobs   list[knob]    `json:"knobs"`
	Totals  list[int64]   `json:"totals"` // none if the designs never did equal work
	Failed  bool          `json:"failed"`
	Outcome list[finding] `json:"outcome"`
}

// knob is a setting that a reader may want to change.
type knob struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Hint  string `json:"hint"`
}

// finding is something that the last page must say.
type finding struct {
	Says  string `json:"says"`
	Text  string `json:"text"` // SQL, a message or rows
	Alarm bool   `json:"alarm"`
}

// frame is a place on the timeline.
type frame struct {
	Steps  [2]*step `json:"steps"` // nil for a design that waits
	Row    int      `json:"row"`
	Folded int      `json:"folded,omitzero"` // how many frames this one stands for, if several
	Inner  []*frame `json:"inner,omitzero"`  // the first of those, as far as there was room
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
	Also      string                `json:"also,omitzero"` // what is counted, and the sentence does not tell
	Statement ref[string]           `json:"statement"`
	Message   string                `json:"message,omitzero"`
	Failed    bool                  `json:"failed,omitzero"`
	Counts    []int64               `json:"counts"`
	Input     ref[input]            `json:"input"`
	Holding   ref[holding]          `json:"holding"`
	Page      ref[pageView]         `json:"page"`
	Changed   list[span]            `json:"changed"`
	Copies    list[ref[copiesView]] `json:"copies"`
	Log       logStrip              `json:"log"`
	Tree      ref[tree]             `json:"tree"`
	Down      bool                  `json:"down,omitzero"` // the power is off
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
	Dead     list[int]       `json:"dead"` // the offsets of tuples that were rolled back
	Lanes    []string        `json:"lanes"`
	Checksum string          `json:"checksum"`
}

type copiesView struct {
	Name   string   `json:"name"`
	Dirty  bool     `json:"dirty"`
	Memory *summary `json:"memory"`
	Disk   *summary `json:"disk"`
}

type summary struct {
	Holds string `json:"holds"`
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
	Records list[ref[walView]] `json:"records"`
	States  string             `json:"states"`  // a letter for each: f is flushed, m in memory, l lost, r replayed
	Earlier int                `json:"earlier"` // records before the first
	Current int                `json:"current"` // the one to show
	Flushed string             `json:"flushed"`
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

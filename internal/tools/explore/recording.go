package explore

import (
	"encoding/json"

	"github.com/tamsim/tamsim/internal/tools/decode"
)

// A Recording is all that the page draws. page/recording.js declares the same
// types for the script.
type Recording struct {
	Lessons []*lesson `json:"lessons"`
	// Shared holds once each value that steps may have in common.
	Shared []json.RawMessage `json:"shared"`
	places map[string]int    // in Shared
	size   int               // of all this in JSON
	engine *Engine           // or nil
}

func newRecording(engine *Engine) *Recording {
	r := &Recording{Shared: []json.RawMessage{nil}, places: map[string]int{}, engine: engine}
	// An engine takes what it needs over 5 MB from the recording, but leaves room for the lessons.
	r.size = min(max(len(marshal(engine))-5_000_000, 0), maxJSON-1_200_000)
	return r
}

// ref is a place in [Recording.Shared]. Zero is none.
type ref[T any] int

func share[T any](r *Recording, value T) ref[T] {
	text := marshal(value)
	place := r.places[string(text)]
	if place == 0 {
		place, r.Shared = len(r.Shared), append(r.Shared, text)
		r.places[string(text)] = place
		r.size += len(text) + len(",")
	}
	return ref[T](place)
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

type lesson struct {
	Name     string       `json:"name"`
	Title    string       `json:"title"`
	Question string       `json:"question"`
	Opening  string       `json:"opening"`
	Answer   string       `json:"answer"`
	Aside    string       `json:"aside"` // why the answer may not fit the counts
	Script   string       `json:"script"`
	Settings list[string] `json:"settings"` // of both designs
	Stopped  string       `json:"stopped"`  // why the recording ends early, if it does
	Views    list[string] `json:"views"`    // if it names none, all that have something to show
	Counters []string     `json:"counters"`
	Runs     [2]run       `json:"runs"`
	Frames   list[*frame] `json:"frames"`

	knobs []string // the settings that a live page offers to change
	race  bool     // each design takes a step in every frame, whatever its row
}

// run is what one design did.
type run struct {
	Design  string        `json:"design"` // as --designs spells it
	Label   string        `json:"label"`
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
	At    int64        `json:"at"`
	Hex   string       `json:"hex"`
	How   string       `json:"how"` // a letter for each byte: how it was scanned
	From  int64        `json:"from"`
	To    int64        `json:"to"`    // this step took the bytes from From to here
	Masks list[string] `json:"masks"` // those of [event.BlockMarked], lowest bit first
}

// holding is the row in the executor's slot, and the buffers.
type holding struct {
	Row     int             `json:"row"`
	Virtual bool            `json:"virtual"` // it arrived as values
	Values  list[[2]string] `json:"values"`  // each with its column's name first
	More    int             `json:"more"`    // values left out
	Tuple   ref[partView]   `json:"tuple"`
	Buffers list[rowBuffer] `json:"buffers"`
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
	Name  string              `json:"name"`
	LSN   string              `json:"lsn"`
	Size  int                 `json:"size"`
	Roles map[decode.Role]int `json:"roles"` // its bytes of each
	Parts []ref[partView]     `json:"parts"`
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

package tamsim

import (
	"maps"
	"slices"
	"sync"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/storage/kv"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Option changes how [Open] opens a database.
type Option func(*config)

type config struct {
	fs       vfs.FS
	ams      map[string]tam.OpenAM
	buffers  map[string]tam.NewBuffer
	scanners map[pgcopy.Scanner]pgcopy.NewScanner
	triggers map[string]func(*TriggerCall) error
	designs  []settings.Design
	custom   []tam.Setting
	settings []settings.Assignment
	observer tam.Observer
	codec    func(tam.Settings) (wal.Codec, error)
}

// WithSetting gives a setting that is fixed at start, such as shared_buffers,
// or the value with which sessions begin for any other.
func WithSetting(name, value string) Option {
	return func(c *config) { c.settings = append(c.settings, settings.Assignment{Name: name, Value: value}) }
}

// WithAM adds an access method for CREATE TABLE … USING name, or replaces one.
func WithAM(name string, open tam.OpenAM) Option {
	return func(c *config) { c.ams[name] = open }
}

// WithBuffer adds a value for tamsim.insert_buffer, or replaces one.
func WithBuffer(name string, newBuffer tam.NewBuffer) Option {
	return func(c *config) { c.buffers[name] = newBuffer }
}

// WithScanner adds a value for tamsim.copy_scanner, or replaces one.
func WithScanner(name string, newScanner pgcopy.NewScanner) Option {
	return func(c *config) { c.scanners[pgcopy.Scanner(name)] = newScanner }
}

// TriggerCall is what a trigger function is given for each row: the Trigger's and the
// Table's names, and the row, whose Desc describes the values in New. A BEFORE trigger
// may change those, or set Skip. Its method Run runs SQL inside the statement.
type TriggerCall = exec.TriggerCall

// WithTriggerFunction adds a function for CREATE TRIGGER … EXECUTE FUNCTION name().
// Sessions call it concurrently. Its error ends the statement.
func WithTriggerFunction(name string, function func(*TriggerCall) error) Option {
	return func(c *config) { c.triggers[name] = function }
}

// WithDesign adds a value for tamsim.design. A design is a list of settings, each
// written name=value. Start it from another, so that it does not depend on what
// was set before:
//
//	WithDesign("small", "tamsim.design=v25", "tamsim.batch_rows=100")
func WithDesign(name string, list ...string) Option {
	return func(c *config) { c.designs = append(c.designs, settings.Design{Name: name, Settings: list}) }
}

// WithCustomSetting adds a setting. An access method reads it from its statement,
// and a buffer or a scanner from its environment.
func WithCustomSetting(setting tam.Setting) Option {
	return func(c *config) { c.custom = append(c.custom, setting) }
}

// WithObserver has the events of every session, and of recovery, reported.
func WithObserver(observer tam.Observer) Option {
	return func(c *config) { c.observer = event.Under(new(sync.Mutex), observer) }
}

// WithWALCodec passes every WAL record through the codec that open returns. Open gets
// the settings as they are at start: see [tam.Setting.AtStart].
func WithWALCodec(open func(tam.Settings) (wal.Codec, error)) Option {
	return func(c *config) { c.codec = open }
}

// WithFS keeps the database on another file system, such as a [vfs.Mem],
// which can crash. The files that COPY names are still the real ones.
func WithFS(fs vfs.FS) Option {
	return func(c *config) { c.fs = fs }
}

func newConfig(opts []Option) *config {
	c := &config{
		fs:       vfs.OS,
		ams:      map[string]tam.OpenAM{"heap": heap.Open},
		triggers: map[string]func(*TriggerCall) error{},
		scanners: map[pgcopy.Scanner]pgcopy.NewScanner{},
		buffers: map[string]tam.NewBuffer{
			"virtual": tam.NewVirtualBuffer, "tuplestore": tam.NewTuplestoreBuffer, "heap": tam.NewHeapBuffer,
		},
	}
	if kv.Available {
		c.ams["lsm"] = lsm.Open
	}
	for _, opt := range opts {
		opt(c)
	}
	return c
}

// resolve returns the settings: those of base, overridden by the user's.
func (c *config) resolve(base ...settings.Assignment) (*settings.State, error) {
	choices := settings.Choices{
		AMs: slices.Sorted(maps.Keys(c.ams)), Buffers: slices.Sorted(maps.Keys(c.buffers)),
		Scanners: slices.Sorted(maps.Keys(c.scanners)), Designs: c.designs, Settings: c.custom,
	}
	return settings.New(choices, append(base, c.settings...))
}

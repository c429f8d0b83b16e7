package explore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
)

// change is a lesson as the reader of a live page has changed it. page/change.js
// declares the same type.
type change struct {
	Lesson   string
	Script   string // a listing
	Designs  [2]string
	Settings []string
}

// Rerun records a change to a lesson. The change and the recording are in JSON. A
// statement that fails is part of the recording, and no error.
func Rerun(ctx context.Context, options []tamsim.Option, request string) (recording string, err error) {
	var c change
	if err := json.Unmarshal([]byte(request), &c); err != nil {
		return "", err
	}
	plans := append(lessons(), yours())
	i := slices.IndexFunc(plans, func(p plan) bool { return p.name == c.Lesson })
	if i < 0 {
		return "", fmt.Errorf("there is no lesson %q", c.Lesson)
	}
	p := plans[i]
	if c.Script != p.listing() || !slices.Equal(c.Settings, p.settings) {
		p.rewrite(c.Script)
	}
	p.settings = nil
	cfg := Config{Designs: c.Designs, Settings: c.Settings, Options: options, Errors: io.Discard}
	if err := cfg.Check(p.crash); err != nil {
		return "", err
	}
	r, err := p.recordAlone(ctx, cfg)
	if r == nil {
		return "", err
	}
	return string(marshal(r)), nil
}

// rewrite gives a plan the statements of a listing. They may do what the lesson's
// own did not, so they get every view.
func (p *plan) rewrite(listing string) {
	setup, script, marked := strings.Cut(listing, startMark)
	if !marked {
		setup, script = "", listing
	}
	script, afterCrash, crash := strings.Cut(script, crashMark)
	p.setup, p.script, p.afterCrash = strings.Trim(setup, "\n"), strings.Trim(script, "\n"), strings.Trim(afterCrash, "\n")
	p.crash = crash
	if !p.race {
		p.views = nil
	}
	if p.name != yours().name {
		p.opening = "You have changed this lesson. Step through it, and see what comes of that."
		p.aside = "This answer is about the lesson as it was. The counts are those of your run."
	}
}

// Check refuses settings that would make a recording mislead.
func (cfg Config) Check(crash bool) error {
	given := strings.Split(strings.Join(slices.Concat(cfg.Settings, cfg.Designs[:]), "+"), "+")
	for _, setting := range given {
		name, _, _ := strings.Cut(setting, "=")
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case name == "tamsim.design":
			return errors.New("choose the designs with --designs")
		case name == "fsync" && crash:
			return errors.New("a crash needs fsync as it is: without it, nothing is known to be on disk")
		}
	}
	return nil
}

package explore

import (
	"bufio"
	"bytes"
	"embed"
	"io"
	"net/textproto"
	"strings"
)

// A lesson's file has headers, as a mail has, and then its SQL. An answer explains
// and gives no figure: those beside it are the run's, and the tests hold it to them.
//
//go:embed lessons
var lessonFiles embed.FS

// yours is the lesson that holds the reader's own statements. It comes last.
const yours = "yours"

// These comments divide a lesson's SQL. Either may be left out.
const (
	startMark = "-- The recording starts here."
	crashMark = "-- The power fails, and the database starts again."
)

// lessons returns the lessons, yet to be recorded, in the order of the guide's chapters.
func lessons() (all []*lesson) {
	files, _ := lessonFiles.ReadDir("lessons") // the tests read them all
	for _, file := range files {
		text, _ := lessonFiles.ReadFile("lessons/" + file.Name())
		in := textproto.NewReader(bufio.NewReader(bytes.NewReader(text)))
		h, _ := in.ReadMIMEHeader()
		script, _ := io.ReadAll(in.R)
		items := func(name string) []string {
			return strings.FieldsFunc(strings.ReplaceAll(h.Get(name), ", ", ","), func(r rune) bool { return r == ',' })
		}
		all = append(all, &lesson{
			Name:  strings.TrimLeft(strings.TrimSuffix(file.Name(), ".txt"), "0123456789-"),
			Title: h.Get("Title"), Question: h.Get("Question"), Opening: h.Get("Opening"), Answer: h.Get("Answer"),
			Runs:     [2]run{{Design: h.Get("First"), About: h.Get("First-About")}, {Design: h.Get("Second"), About: h.Get("Second-About")}},
			Script:   strings.TrimSpace(strings.ReplaceAll(string(script), "\r\n", "\n")),
			Settings: items("Settings"), Views: items("Views"), Counters: items("Counters"),
			knobs: items("Knobs"), race: h.Get("Race") == "yes",
		})
	}
	return all
}

// acts are a lesson's statements, in the order in which they run.
type acts struct {
	setup, recorded Script
	recovered       Script // nil if the power does not fail
}

func divide(script string) (a acts) {
	script, recovered, crash := strings.Cut(script, crashMark)
	setup, recorded, marked := strings.Cut(script, startMark)
	if !marked {
		setup, recorded = "", script
	}
	if crash {
		a.recovered = textScript(recovered)
	}
	a.setup, a.recorded = textScript(setup), textScript(recorded)
	return a
}

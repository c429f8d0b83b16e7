package lab

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Script is an experiment in the user's own SQL. Every round starts from an
// empty database, and the rows of all the tables that it leaves are compared.
type Script struct {
	Name, Question string
	Rows           int    // at scale 1; if not 0, ":rows" in the SQL stands for it
	Setup, Load    string // outside the clock, and inside it
	Sessions       int    // how many run Load at once; 0 means 1
	// Contenders are the designs if there are none.
	Contenders []ScriptContender
	Cases      []ScriptCase // one, with nothing of its own, if there are none
	Axis       string       // what they vary, if they are the steps of a sweep
}

// ScriptCase is a workload: SQL that runs after a script's Setup, and the Rows
// that replace the script's unless they are 0.
type ScriptCase struct {
	Name  string
	Rows  int
	Setup string
}

// ScriptContender is SQL that runs after a script's Setup, outside the clock.
type ScriptContender struct{ Name, Setup string }

var timedMark = regexp.MustCompile(`(?mi)^--[ \t]*timed[ \t\r]*$`)

// SplitScript cuts a script at the line "-- timed". Without one, all is timed.
func SplitScript(text string) (setup, load string) {
	if mark := timedMark.FindStringIndex(text); mark != nil {
		return text[:mark[0]], text[mark[1]:]
	}
	return "", text
}

var rowsVariable = regexp.MustCompile(`([^:]|^):rows\b`)

// Experiment returns the script as an experiment.
func (sc Script) Experiment() Experiment {
	e := simple(sc.Name, sc.Question, sc.plans)
	e.outside = true
	return e
}

func (sc Script) plans(s *session) []plan {
	p := plan{axis: sc.Axis, contenders: s.copyDesigns(), explain: insertCounters}
	if len(sc.Contenders) > 0 {
		p.contenders, p.onSweep = nil, multiply
	}
	for _, c := range sc.Contenders {
		about := strings.Join(strings.Fields(c.Setup), " ")
		p.contenders = append(p.contenders, contender{name: c.Name, about: about, before: sc.expand(s, c.Setup)})
	}
	if len(sc.Cases) == 0 {
		sc.Cases = []ScriptCase{{Name: "script"}}
	}
	for _, c := range sc.Cases {
		one := sc
		one.Rows = cmp.Or(c.Rows, sc.Rows)
		if c.Setup != "" {
			one.Setup += "\n;" + c.Setup
		}
		p.cases = append(p.cases, one.newCase(s, c.Name))
	}
	return []plan{p}
}

func (sc Script) expand(s *session, text string) string {
	if sc.Rows == 0 {
		return text
	}
	return rowsVariable.ReplaceAllString(text, "${1}"+strconv.Itoa(s.scaled(sc.Rows)))
}

func (sc Script) newCase(s *session, name string) benchCase {
	c := sqlCase(name, "", "", sc.expand(s, sc.Setup), sc.expand(s, sc.Load))
	if sc.Sessions > 1 {
		c.about, c.work.Sessions, c.mayVary = strconv.Itoa(sc.Sessions)+" sessions", sc.Sessions, true
	}
	return c
}

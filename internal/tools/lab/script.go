package lab

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/rig"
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
		p.contenders = append(p.contenders, contender{name: c.Name, about: about, before: s.expand(c.Setup, sc.Rows)})
	}
	if len(sc.Cases) == 0 {
		sc.Cases = []ScriptCase{{Name: "script"}}
	}
	for _, one := range sc.Cases {
		rows := cmp.Or(one.Rows, sc.Rows)
		c := sqlCase(one.Name, "", "", s.expand(sc.Setup, rows), s.expand(sc.Load, rows))
		c.work.Before = c.work.Before.Then(rig.Psql(s.expand(one.Setup, rows)))
		if sc.Sessions > 1 {
			c.about, c.work.Sessions = strconv.Itoa(sc.Sessions)+" sessions", sc.Sessions
		}
		p.cases = append(p.cases, c)
	}
	return []plan{p}
}

// expand puts so many rows, at the run's scale, in the place of ":rows", unless they are 0.
func (s *session) expand(text string, rows int) string {
	if rows == 0 {
		return text
	}
	return rowsVariable.ReplaceAllString(text, "${1}"+strconv.Itoa(s.scaled(rows)))
}

var caseMark = regexp.MustCompile(`(?m)^-- case (\S+): (.*?)\r?$`)

// casesIn reads a file of cases. It starts with their fixture, and each is a line
// "-- case NAME: ABOUT" and a script for [SplitScript].
func (s *session) casesIn(file string, rows int) (cases []benchCase) {
	scripts := caseMark.Split(s.expand(file, rows), -1)
	for i, mark := range caseMark.FindAllStringSubmatch(file, -1) {
		before, load := SplitScript(scripts[i+1])
		cases = append(cases, sqlCase(mark[1], mark[2], scripts[0], before, load))
	}
	return cases
}

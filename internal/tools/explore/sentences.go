package explore

import (
	_ "embed" // for the sentences
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// caption says what happened, and where in the code.
type caption struct {
	Says     string `json:"says"`
	Go       string `json:"go"`
	Postgres string `json:"postgres"`
	View     string `json:"view"`
}

//go:embed sentences.txt
var sentencesFile string

// captions returns the entries of sentences.txt by name. What each says is a format.
var captions = sync.OnceValue(func() map[string]caption {
	entries := map[string]caption{}
	entry := regexp.MustCompile(`(?m)^(\w.*?) \| ?(.*?) \| ?(.*?) \| ?(.*?)\r?\n(.*?)\r?$`)
	for _, e := range entry.FindAllStringSubmatch(sentencesFile, -1) {
		entries[e[1]] = caption{View: e[2], Go: e[3], Postgres: e[4], Says: e[5]}
	}
	return entries
})

// plural returns a number and its noun, such as "1 row" or "8,192 bytes".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", commas(n), noun)
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}

// clip returns as much of a statement or a message as is kept.
func clip(text string) string { return fmt.Sprintf("%.2000s", text) }

// some joins the first few items, and says how many more there are.
func some(items []string, separator string) string {
	const most = 8
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("and %s more", commas(len(items)-most)))
	}
	return clip(strings.Join(items, separator))
}

package crosscheck

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"

	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// Load is a script that exercises one side of the insert path.
type Load struct {
	Name   string
	Script string
}

//go:embed loads.sql
var loadsTemplate string

// Loads returns the standard loads. The seed picks their rows.
func Loads(seed uint64) (loads []Load) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	var scripts strings.Builder
	err := template.Must(template.New("loads.sql").Funcs(template.FuncMap{
		"fields": strings.Fields, "everyType": func() string { return everyType }, "partitions": func() int { return partitions },
		"workload": copyOf, "note": g.note, "notes": g.notes, "typed": g.typed, "events": g.events,
		"children": g.children, "routed": g.routed, "longValues": g.longValues,
	}).Parse(loadsTemplate)).Execute(&scripts, nil)
	if err != nil {
		panic(err) // the template is part of the program
	}
	for _, section := range strings.Split(scripts.String(), "-- load: ")[1:] {
		name, script, _ := strings.Cut(section, "\n")
		loads = append(loads, Load{name, script})
	}
	return loads
}

const endOfData = "\\.\n"

// copyOf creates and fills the table of one of bench's workloads.
func copyOf(name string, rows int) string {
	all := workload.All()
	w := all[slices.IndexFunc(all, func(w workload.Workload) bool { return w.Name == name })]
	table := strings.ReplaceAll(name, "-", "_")
	return fmt.Sprintf("%s;\nCOPY %s FROM STDIN (FORMAT csv);\n%s%s", w.CreateTable(table), table, w.WithRows(rows).Bytes(workload.CSV), endOfData)
}

// generator makes rows in COPY's text format.
type generator struct{ *rand.Rand }

// rows returns n rows, numbered in their first column, and the end of the data.
func rows(n int, rest func(id int) []string) string {
	var b strings.Builder
	for id := range n {
		fmt.Fprintf(&b, "%d\t%s\n", id, strings.Join(rest(id), "\t"))
	}
	return b.String() + endOfData
}

func (g generator) notes(n, longest int) string {
	return rows(n, func(int) []string { return []string{g.note(longest)} })
}

// events have many duplicates, among names of every length and among kinds.
func (g generator) events(n int) string {
	return rows(n, func(int) []string { return []string{g.note(1 << g.IntN(9)), g.orNull(fmt.Sprint(g.IntN(7)))} })
}

// children refer to two parents with so many keys, and sometimes to none of the first.
func (g generator) children(n, first, second int) string {
	return rows(n, func(int) []string {
		return []string{g.orNull(fmt.Sprint(1 + g.IntN(first))), fmt.Sprint(1 + g.IntN(second))}
	})
}

const partitions = 40

// routed rows reach the partitions in some order.
func (g generator) routed(order string, n, longest int) string {
	key := map[string]func(id int) int{
		"interleaved": func(id int) int { return id * 7 % partitions },
		"random":      func(int) int { return g.IntN(partitions) },
		"clustered":   func(id int) int { return id / 330 % partitions },
		"skewed":      func(int) int { return g.IntN(1 + g.IntN(1+g.IntN(partitions))) },
	}[order]
	return rows(n, func(id int) []string { return []string{fmt.Sprint(key(id)), g.note(longest)} })
}

// text returns letters and digits too random to compress.
func (g generator) text(length int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	b := make([]byte, length)
	for i := range b {
		b[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(b)
}

func (g generator) note(longest int) string { return g.orNull(g.text(g.IntN(longest))) }

// longValues makes TOAST choose among three strings and a number.
func (g generator) longValues(n int) string {
	return rows(n, func(int) []string {
		digits := make([]byte, 1+g.IntN(20<<g.IntN(11)))
		for i := range digits {
			digits[i] = '1' + byte(g.IntN(9))
		}
		return []string{g.note(2500), string(digits), g.note(1500), g.note(200)}
	})
}

func (g generator) orNull(field string) string {
	if g.IntN(20) == 0 {
		return `\N`
	}
	return field
}

// everyType alternates widths, so that every kind of padding occurs.
const everyType = `id int4, a bool, b int8, c int2, d text, e float8, f varchar(40), g float4, h numeric, i uuid,
	j char(5), k timestamp, l bytea, m date, n json, o timestamptz, p numeric(12, 2)`

func (g generator) typed(n int) string { return rows(n, g.everyType) }

func (g generator) everyType(int) []string {
	date := fmt.Sprintf("%d-%02d-%02d", 1900+g.IntN(200), 1+g.IntN(12), 1+g.IntN(28))
	moment := fmt.Sprintf("%s %02d:%02d:%02d.%06d", date, g.IntN(24), g.IntN(60), g.IntN(60), g.IntN(1e6))
	fields := []string{
		fmt.Sprint(g.IntN(2) == 0), fmt.Sprint(int64(g.Uint64())), fmt.Sprint(int16(g.Uint32())), g.text(g.IntN(260)),
		fmt.Sprint(g.NormFloat64() * 1e9), g.text(g.IntN(38)) + "é", fmt.Sprint(g.Float32()),
		fmt.Sprintf("%de%d", g.Int32()-1<<30, g.IntN(600)-300), fmt.Sprintf("%016x%016x", g.Uint64(), g.Uint64()),
		g.text(g.IntN(6)), moment, fmt.Sprintf(`\\x%x`, g.text(g.IntN(150))), date,
		fmt.Sprintf(`{"%s": [%d, null]}`, g.text(g.IntN(9)), g.IntN(1000)), moment + "+05:30", fmt.Sprintf("%.3f", g.NormFloat64()*1e4),
	}
	for i := range fields {
		fields[i] = g.orNull(fields[i])
	}
	return fields
}

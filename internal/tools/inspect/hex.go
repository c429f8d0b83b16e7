package inspect

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
)

// PrintHex writes the page's bytes, sixteen a line, each line with its offset
// and what starts in it. A star stands for repeated lines.
func (b *Block) PrintHex(w io.Writer) error {
	const width = 16
	starts := map[int][]string{0: {"page header"}}
	items := b.Page.Items()
	if b.isMetapage() {
		starts[page.HeaderSize/width] = []string{"metadata"}
		items = 0
	} else if items > 0 {
		starts[page.HeaderSize/width] = []string{"line pointers"}
	}
	for n := items; n >= 1; n-- {
		if item := b.Page.Item(n); item.Length() > 0 {
			line := item.Offset() / width
			starts[line] = append(starts[line], fmt.Sprintf("item %d at %d", n, item.Offset()))
		}
	}
	var rows []string
	for line := range slices.Chunk(b.Page[:], width) {
		dump := strings.TrimSpace(strings.TrimPrefix(hex.Dump(line), "00000000"))
		rows = append(rows, strings.TrimSpace(dump+"  "+strings.Join(starts[len(rows)], ", ")))
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out)
	printFolded(out, rows)
	return out.Flush()
}

package page_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/heap/page"
)

func Example() {
	var p page.Page
	p.Init()
	for p.FreeSpace() >= 32 { // a header and two int4 columns
		p.Add(32)
	}
	fmt.Println(p.Items(), "rows; the second is at", p.Item(2).Offset())
	// Output: 226 rows; the second is at 8128
}

func TestAddKeepsThePageSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p page.Page
		p.Init()
		for i, length := range rapid.SliceOfN(rapid.IntRange(24, 2000), 1, 40).Draw(t, "lengths") {
			if page.Align(length) > p.FreeSpace() {
				break
			}
			tuple := bytes.Repeat([]byte{byte(i + 1)}, length)
			if copy(p.Add(length), tuple); !bytes.Equal(p.Tuple(i+1), tuple) || p.Verify() != nil {
				t.Fatalf("after item %d: %v", i+1, p.Verify())
			}
		}
	})
}

func TestItemLimit(t *testing.T) {
	var p page.Page
	for p.Init(); p.FreeSpace() > 0; {
		p.Add(24)
	}
	if p.Items() != 291 || p.Items() != page.MaxItems {
		t.Errorf("%d items, want 291", p.Items())
	}
}

func twoRows() *page.Page {
	p := new(page.Page)
	p.Init()
	p.Add(40)
	p.Add(40)
	return p
}

func TestVerify(t *testing.T) {
	for want, edit := range map[string]func(*page.Page){
		"not all zero":                   func(p *page.Page) { p[14], p[15] = 0, 0 },
		"size and version":               func(p *page.Page) { p[18]++ },
		"unknown flags":                  func(p *page.Page) { p[11] = 1 },
		"corrupted page pointers":        func(p *page.Page) { p[17] = 0x30 },
		"line pointers, of at most 291":  func(p *page.Page) { p[13] = 0x10 },
		"item 1: corrupted line pointer": func(p *page.Page) { p[27] = 1 },
		"item 2: tuple overlaps":         func(p *page.Page) { p[30] += 2 },
	} {
		p := twoRows()
		if edit(p); !strings.Contains(fmt.Sprint(p.Verify()), want) {
			t.Errorf("got %v, want %q", p.Verify(), want)
		}
	}
}

// No bytes may make a reader panic, and a page that passes can be added to.
func FuzzPage(f *testing.F) {
	f.Add(twoRows()[:32])
	f.Fuzz(func(t *testing.T, data []byte) {
		var p page.Page
		copy(p[:], data)
		for n := 1; n <= p.Items(); n++ {
			p.Tuple(n)
		}
		if p.Verify() == nil && !p.IsNew() && p.FreeSpace() >= 24 {
			if p.Add(24); p.Verify() != nil {
				t.Errorf("after an Add: %v", p.Verify())
			}
		}
	})
}

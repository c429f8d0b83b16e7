// Package browsertest drives the explorer's page in Chromium. It is a module of
// its own, so that users of tamsim do not download a browser's driver. The
// tests build the command anew, so run them with -count=1.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// tab is a page in a browser. Anything on its console, and any request beyond
// the page's own file, fails the test.
type tab struct {
	*testing.T
	ctx context.Context
	url string
}

const checkout = "../../../.."

// tamsim is the command, as go install would build it.
var tamsim string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "browsertest")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the tests are over
	tamsim = filepath.Join(dir, "tamsim")
	if output, err := exec.Command("go", "build", "-C", checkout, "-o", tamsim, "./cmd/tamsim").CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

// write runs a program's explore in a folder, and returns the page's file. A script
// that fails has one too.
func write(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "explore.html")
	command := exec.Command(program, append([]string{"explore", "--output", file}, args...)...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); !strings.Contains(string(output), "Wrote") {
		t.Fatalf("%v: %s", err, output)
	}
	return file
}

// explore runs tamsim explore with the arguments, and opens its page.
func explore(t *testing.T, args ...string) *tab {
	t.Parallel()
	return browse(t, write(t, checkout, tamsim, args...))
}

func browse(t *testing.T, file string) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it will not start as root otherwise
	limited, stop := context.WithTimeout(context.Background(), 8*time.Minute)
	t.Cleanup(stop)
	browser, quit := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)

	b := &tab{t, ctx, "file://" + filepath.ToSlash(file)}
	var loaded atomic.Bool
	err := chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("exception: %v", e.ExceptionDetails)
		case *runtime.EventConsoleAPICalled:
			t.Errorf("console.%s was called", e.Type)
		case *log.EventEntryAdded:
			t.Errorf("on the console: %s", e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; url == b.url {
				loaded.Store(true)
			} else if !strings.HasPrefix(url, "data:") && !strings.HasPrefix(url, "blob:") {
				t.Errorf("the page asked for %s", url)
			}
		}
	})
	b.must(err)
	_, err = chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	b.must(err)
	b.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(b.url))
	t.Cleanup(func() {
		if !loaded.Load() {
			t.Error("the listener did not even hear of the page itself")
		}
	})
	return b
}

func (b *tab) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, actions...))
}

func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.must(err)
	return value
}

// expect waits for an expression to become true.
func (b *tab) expect(expression string) {
	b.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !evaluate[bool](b, "Boolean("+expression+")") {
		if time.Now().After(deadline) {
			b.Fatalf("it is not so that %s", expression)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (b *tab) shows(selector, text string) {
	b.Helper()
	b.expect(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%q)", selector, text))
}

func (b *tab) open(step string) {
	b.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+"#"+step))
	// Navigate can return before the page's scripts have run.
	b.expect(`location.protocol !== "about:" && document.readyState === "complete"`)
}

func (b *tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// goTo steps forward until a design's sentence has some words.
func (b *tab) goTo(words string) {
	b.Helper()
	found := evaluate[bool](b, fmt.Sprintf(`(() => {
		while (position < lastPosition() && !document.querySelector("#spoken").textContent.includes(%q)) stepBy(1);
		return position < lastPosition();
	})()`, words))
	if !found {
		b.Fatalf("no step says %q", words)
	}
}

func TestLessons(t *testing.T) {
	b := explore(t)
	b.shows("h1", "Why does a batch write less WAL")

	// The keyboard steps, and the address follows.
	b.do(chromedp.KeyEvent(kb.ArrowRight + kb.ArrowRight + kb.ArrowRight + kb.ArrowLeft))
	b.shows(".tell.side1 .says", "Row 1 arrives")
	b.expect(`location.hash === "#multi-insert/2"`)
	b.do(chromedp.KeyEvent(kb.End))
	b.shows("#prose", "The answer")
	b.do(chromedp.KeyEvent(kb.Home + " "))
	b.shows("#place", "Step 2 of")
	b.do(chromedp.KeyEvent(" "))
	b.expect(`document.querySelector("#play").ariaPressed === "false"`)

	// A link leads to a step, whose fields are named on focus.
	b.open("multi-insert/22")
	b.shows(".wal-view.side1", "MULTI_INSERT+INIT")
	b.expect(`document.querySelector(".page-view.side1 mark")`)
	b.do(chromedp.Focus(chromedp.CSS(".page-view.side1 .hex")), chromedp.KeyEvent(kb.ArrowRight+kb.ArrowRight+kb.ArrowRight))
	b.shows("#readout", "pd_lower = 44")
	b.shows("#place", "Step 22 of")

	// An address that is yet to be followed is not overwritten with the last step's.
	evaluate[bool](b, `(location.hash = "#index/3", showAddress(address(position)), true)`)
	b.shows("h1", "index entry")

	// The theme is the system's, until the reader says otherwise.
	const dark = `parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128`
	b.expect("!(" + dark + ")")
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	})
	b.must(err)
	b.expect(dark)
	b.do(chromedp.Click(chromedp.CSS("#theme")))
	b.expect("!(" + dark + ")")

	b.open("no-such-lesson/999")
	b.shows("#prose", "The answer")
	b.drawsEveryStep()
}

func TestTextStaysText(t *testing.T) {
	const markup = "</script><u>a</u><img src=x><!--"
	b := explore(t, "--crash", "--designs", "pg18,tuned",
		"-c", fmt.Sprintf(`CREATE TABLE "%[1]s" ("%[1]s" text PRIMARY KEY)`, markup),
		"-c", fmt.Sprintf(`INSERT INTO "%[1]s" VALUES ('%[1]s'), (repeat('w', 300))`, markup))
	b.shows("pre", markup)
	b.drawsEveryStep()
}

func TestWordsAreDefinedInPlace(t *testing.T) {
	b := explore(t)
	defined := evaluate[string](b, `(() => {
		const words = [];
		while (position < lastPosition()) {
			words.push(...[...document.querySelectorAll("main dfn")].map((node) => node.dataset.key));
			stepBy(1);
		}
		return words.join("|");
	})()`)
	for _, word := range []string{"heap", "slot", "tuple", "pin", "+INIT", "v25"} {
		if !slices.Contains(strings.Split(defined, "|"), word) {
			t.Errorf("the first lesson does not define %s", word)
		}
	}
	b.open("multi-insert/3")
	b.do(chromedp.Focus(chromedp.CSS(`.says dfn[data-key="pin"]`)))
	b.shows("#readout", "keeps it in the buffer pool")
}

func TestAFailureIsOnTheTimelineAndTheLastPage(t *testing.T) {
	b := explore(t, "--crash", "-c", "CREATE TABLE t (a int PRIMARY KEY); CREATE UNLOGGED TABLE u AS SELECT 7 AS a",
		"-c", strings.Repeat("SET tamsim.batch_rows = 2;", 11), "-c", "INSERT INTO t VALUES (1)",
		"-c", "INSERT INTO t VALUES (2), (3), (1)", "-c", "SELECT 'never'")
	b.click(".failure")
	b.shows(".card.failed", "Key (a)=(1) already exists")
	b.shows(".page-view.side0 .part.dead", "rolled back")
	b.do(chromedp.KeyEvent(kb.End))
	for _, words := range []string{"The script failed", "duplicate key", "never ran", "SELECT 'never'", "back: (1)", "unlogged table u has 0 rows"} {
		b.shows("#prose", words)
	}
	b.drawsEveryStep()
}

func TestAFoldOpens(t *testing.T) {
	b := explore(t, "-c", "CREATE TABLE t AS SELECT g FROM generate_series(1, 25) g")
	b.goTo("are folded")
	b.click(".folding button")
	b.goTo("Row 17 arrives")
	b.goTo("One INSERT record")
	b.shows(".wal-view.side0 .hex", "17")

	b.expect(`/^#yours\/\d+\.\d+$/.test(location.hash)`)
	b.open(evaluate[string](b, "location.hash.slice(1)"))
	b.shows("#place", "row 17")
	b.drawsEveryStep()
}

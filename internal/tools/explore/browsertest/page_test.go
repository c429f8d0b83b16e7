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

// explore runs tamsim explore with the arguments, and opens its page.
func explore(t *testing.T, args ...string) *tab {
	file := filepath.Join(t.TempDir(), "explore.html")
	command := exec.Command("go", append([]string{"run", "./cmd/tamsim", "explore", "--output", file}, args...)...)
	command.Dir = "../../../.."
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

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
			} else if !strings.HasPrefix(url, "data:") {
				t.Errorf("the page asked for %s", url)
			}
		}
	})
	b.must(err)
	b.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(b.url))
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
	deadline := time.Now().Add(20 * time.Second)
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
}

// drawEveryStep scrubs through each lesson, and looks for what went wrong.
const drawEveryStep = `(() => {
  const faults = [];
  for (const l of recording.lessons) {
    history.replaceState(null, "", "#" + l.name);
    dispatchEvent(new Event("hashchange"));
    const slider = document.querySelector("#scrub");
    for (let step = 0; step <= l.frames.length + 1; step++) {
      slider.value = step;
      slider.dispatchEvent(new Event("input"));
      const where = l.name + "/" + step;
      if (document.querySelector("#place").hash !== "#" + where) faults.push(where + " has the wrong link");
      if (document.documentElement.scrollWidth > innerWidth) faults.push(where + " is too wide");
      if (/undefined|NaN|\[object/.test(document.querySelector("main").textContent)) faults.push(where + " shows a missing value");
      if (document.querySelector("main img, main script, main u")) faults.push(where + " took text for markup");
    }
  }
  return faults;
})()`

func (b *tab) drawsEveryStep() {
	b.Helper()
	for _, width := range []int64{1440, 390} {
		b.do(chromedp.EmulateViewport(width, 900))
		if faults := evaluate[[]string](b, drawEveryStep); len(faults) > 0 {
			b.Errorf("at %d px: %q", width, faults)
		}
	}
}

func TestLessons(t *testing.T) {
	b := explore(t)
	b.shows("h1", "Why does a batch write less WAL")

	// The keyboard steps, and the address follows.
	b.do(chromedp.KeyEvent(kb.ArrowRight + kb.ArrowRight + kb.ArrowRight + kb.ArrowLeft))
	b.shows(".head.side1 .says", "Row 1 arrives")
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
	b.shows(".page-view.side1 .readout", "pd_lower = 44")
	b.shows("#place", "Step 22 of")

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

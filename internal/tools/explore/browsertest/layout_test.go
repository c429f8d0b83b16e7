package browsertest

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// screens are a projector's, and what a phone's browser leaves of its own.
var screens = [][2]int64{{1280, 720}, {390, 664}}

// drawEveryStep steps through each lesson, and looks for what went wrong.
const drawEveryStep = `(() => {
  const faults = [];
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (node) => node.getBoundingClientRect();
  const within = (inner, outer) => inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1 && inner.left >= outer.left - 1 && inner.right <= outer.right + 1;
  const screen = new DOMRect(0, 0, innerWidth, innerHeight);
  const inView = (node) => box(node).height > 0 && within(box(node), screen);
  const textBox = (node) => {
    const range = new Range();
    range.selectNodeContents(node);
    return box(range);
  };
  const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 6 && b.top < a.bottom - 6;

  function* faultsOfStep() {
    const stop = stops[position - 1];
    if (document.querySelector("#place").hash !== "#" + lesson.name + "/" + (stop?.id ?? position)) yield "has the wrong link";
    if (document.documentElement.scrollWidth > innerWidth) yield "is too wide";
    if (/undefined|NaN|\[object|%!/.test(document.querySelector("main").textContent)) yield "shows a missing value";
    if (document.querySelector("main img, main script, main u")) yield "took text for markup";

    const numbers = all(".counts :is(b, em, small), .total b").filter((node) => node.textContent !== "");
    const boxes = numbers.map(textBox);
    for (const [i, node] of numbers.entries()) {
      const room = box(node.closest(".head, .totals"));
      if (boxes[i].right > room.right + 1 || boxes.slice(0, i).some((other) => overlap(other, boxes[i]))) yield "clips " + node.textContent;
    }
    for (const node of all("#stage :is(.fields, .label, .cells, small, code, .says, .also, .legend, text)")) {
      if (parseFloat(getComputedStyle(node).fontSize) < 12) yield "has text under 12 px in " + node.outerHTML.slice(0, 40);
    }
    if (!stop) return;

    const cards = all(".card.active");
    if (cards.length === 0) yield "has no active card";
    for (const card of cards) {
      const sentence = document.querySelector(".tell." + (card.matches(".side0") ? "side0" : "side1") + " .says");
      const body = card.querySelector(".body");
      if (!inView(sentence)) yield "hides its sentence";
      if (!inView(card) || box(card).top < box(sentence).bottom) yield "hides its card";
      if (body.clientHeight < Math.min(body.scrollHeight, 100)) yield "leaves its card " + body.clientHeight + " px";
      const marks = [...card.querySelectorAll("mark")];
      if (marks.length > 0 && !marks.some((mark) => overlap(box(mark), box(mark.closest(".hex"))) && overlap(box(mark), box(body)))) yield "hides what changed";
    }
    if (!numbers.every(inView)) yield "hides a count";
  }

  for (const l of recording.lessons) {
    history.replaceState(null, "", "#" + l.name + "/0");
    dispatchEvent(new Event("hashchange"));
    scrollTo(0, 0);
    for (let last = false; !last; document.querySelector("#forward").click()) {
      last = position === lastPosition();
      faults.push(...[...new Set(faultsOfStep())].map((fault) => l.name + "/" + position + " " + fault));
    }
  }
  return faults;
})()`

func (b *tab) drawsEveryStep() {
	b.Helper()
	for _, size := range screens {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		if faults := evaluate[[]string](b, drawEveryStep); len(faults) > 0 {
			b.Errorf("at %d px: %q", size[0], faults)
		}
	}
}

func TestLargeCountsAreWhole(t *testing.T) {
	b := explore(t, "--designs", "v25,formed+tamsim.batch_rows=50",
		"-c", "CREATE TABLE t AS SELECT g, repeat('x', 1500) FROM generate_series(1, 70) g")
	b.drawsEveryStep()
}

// middle returns where the last node that a selector finds is.
func (b *tab) middle(selector string) (x, y float64) {
	b.Helper()
	at := evaluate[[2]float64](b, fmt.Sprintf(`(() => {
		const node = [...document.querySelectorAll(%q)].at(-1);
		node.scrollIntoView({ block: "nearest" });
		const { x, y, width, height } = node.getBoundingClientRect();
		return [x + width / 2, y + height / 2];
	})()`, selector))
	return at[0], at[1]
}

func (b *tab) readoutIsBeside(x, y float64) {
	b.Helper()
	b.expect(fmt.Sprintf(`(({ left, right, top, bottom, height }) =>
		height > 0 && left >= 0 && right <= innerWidth && top >= 0 && bottom <= innerHeight &&
		Math.max(left - %[1]v, %[1]v - right, top - %[2]v, %[2]v - bottom) < 50
	)(document.querySelector("#readout").getBoundingClientRect())`, x, y))
}

func TestFieldsAreNamedBesideThePointerAndTheFocus(t *testing.T) {
	b := explore(t)
	for _, size := range screens {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		b.open("multi-insert/5")
		x, y := b.middle(".card.active .field")
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
		b.readoutIsBeside(x, y)
		b.shows("#readout", "flags = ")

		// The arrows still step after a click on a byte.
		b.do(chromedp.MouseClickXY(x, y), chromedp.KeyEvent(kb.ArrowRight))
		b.shows("#place", "Step 6 of")

		// The focus stays on its field from one step to the next.
		b.open("multi-insert/3")
		b.do(chromedp.KeyEvent(kb.ArrowRight), chromedp.Focus(chromedp.CSS(".page-view.side0 .hex")), chromedp.KeyEvent(kb.ArrowRight+kb.ArrowRight+kb.ArrowRight))
		b.shows("#readout", "pd_lower = 28")
		b.readoutIsBeside(b.middle(".page-view.side0 .current"))
		b.do(chromedp.KeyEvent(kb.PageDown))
		b.shows("#place", "Step 5 of")
		b.expect(`document.activeElement.matches(".page-view.side0 .hex")`)
		b.shows("#readout", "pd_lower = 28")
	}
}

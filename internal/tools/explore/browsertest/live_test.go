package browsertest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// spell defines a function that spells a lesson out, so that two recordings can be
// compared whatever places their shared values have. Equal values get one number.
// Only the records that hold the time of day lose their bytes.
const spell = `window.numbers = new Map();
window.spell = ({ lessons, shared }, name) => {
  const refs = new Set(["statement", "input", "holding", "page", "copies", "tree", "tuple", "records", "parts", "fields", "meaning"]);
  const done = new Map();
  const number = (ref) => {
    if (!done.has(ref)) {
      const timed = /COMMIT|ABORT|CHECKPOINT/.test(shared[ref]?.name) && shared[ref].lsn;
      const text = json(timed ? { ...shared[ref], parts: [] } : shared[ref]);
      done.set(ref, numbers.get(text) ?? numbers.set(text, numbers.size).get(text));
    }
    return done.get(ref);
  };
  const json = (value) => JSON.stringify(value, (key, v) => (refs.has(key) ? [v].flat().map(number) : v));
  const lesson = lessons.find((l) => l.name === name);
  // A browser has no lsm, so the lists of a setting's values differ.
  return json({ ...lesson, runs: lesson.runs.map((run) => ({ ...run, knobs: run.knobs.map((knob) => knob.value) })) });
}; true`

// run presses Run, and waits for the recording.
func (b *tab) run() {
	b.Helper()
	b.click("#run")
	b.expect(`!running`)
	if status := evaluate[string](b, `editor.open ? document.querySelector("#status").textContent : ""`); status != "" {
		b.Fatalf("the run ends with: %s", status)
	}
}

func (b *tab) set(selector, value string) {
	b.Helper()
	evaluate[bool](b, fmt.Sprintf(`Object.assign(document.querySelector(%q), { value: %q }).dispatchEvent(new Event("change"))`, selector, value))
}

// change goes to a lesson without loading the page anew, and opens its editor.
func (b *tab) change(lesson string) {
	b.Helper()
	evaluate[string](b, fmt.Sprintf(`location.hash = "#%s/0"`, lesson))
	b.expect(fmt.Sprintf(`lesson.name === %q && recording === original`, lesson))
	b.click("#change")
}

func (b *tab) equals(recording, lesson string) {
	b.Helper()
	both := evaluate[[2]string](b, fmt.Sprintf(`[spell(changedRun.recording, %[1]q), spell(%[2]s, %[1]q)]`, lesson, recording))
	for i := range max(len(both[0]), len(both[1])) {
		if i == min(len(both[0]), len(both[1])) || both[0][i] != both[1][i] {
			b.Errorf("%s differs:\nlive    %.300s\ncommand %.300s", lesson, both[0][max(i-100, 0):], both[1][max(i-100, 0):])
			return
		}
	}
}

const script = `CREATE TABLE t (a int PRIMARY KEY, b text);
INSERT INTO t SELECT g, repeat('é', g) FROM generate_series(1, 25) g;
COPY t FROM STDIN (FORMAT csv);
26,"one, two"
\.
INSERT INTO t VALUES (27, repeat('long ', 60000));
INSERT INTO t VALUES (28, 'lost'), (1, 'twice');
SELECT 'never';`

func TestLive(t *testing.T) {
	t.Parallel()
	file := write(t, checkout, tamsim, "--live")
	if info, err := os.Stat(file); err != nil || info.Size() >= 10_000_000 {
		t.Fatalf("the page is not under 10 MB: %v, %v", info, err)
	}
	b := browse(t, file)
	evaluate[bool](b, spell)
	step := func(name string, test func(*tab)) {
		t.Run(name, func(t *testing.T) { test(&tab{t, b.ctx, b.url}) })
	}

	step("each lesson's recording is the command's", func(b *tab) {
		for _, lesson := range evaluate[[]string](b, `original.lessons.map((l) => l.name)`) {
			b.change(lesson)
			b.run()
			b.equals("original", lesson)
		}
	})

	step("so is that of the reader's script", func(b *tab) {
		source := filepath.Join(b.TempDir(), "script.sql")
		b.must(os.WriteFile(source, []byte(script), 0o666))
		page, err := os.ReadFile(write(b.T, checkout, tamsim, "-f", source, "--crash", "--designs", "pg18,formed+tamsim.batch_rows=3"))
		b.must(err)
		b.change("yours")
		b.set("#script", script+"\n\n-- The power fails, and the database starts again.")
		b.set(`[aria-label="The second design"]`, "formed")
		b.set(`[aria-label="tamsim.batch_rows of the second design"]`, "3")
		b.run()
		b.equals(string(regexp.MustCompile(`id="recording"[^>]*>(.*)</script>`).FindSubmatch(page)[1]), "yours")
		b.goTo("flushed with 3 rows")
	})

	step("an endless query can be stopped, and a load keeps the limits", func(b *tab) {
		b.change("yours")
		b.set("#script", "SELECT count(*) FROM generate_series(1, 9000000000000000000);")
		b.click("#run")
		b.shows("#run", "Stop")
		b.click("#run")
		b.shows("#status", "Stopped")
		b.set("#script", "CREATE TABLE t AS SELECT g FROM generate_series(1, 9000000000000000000) g;")
		b.run()
		b.do(chromedp.KeyEvent(kb.End))
		b.shows("#prose", "at most 20,000 steps")
	})

	step("a wrong setting is told in the editor", func(b *tab) {
		b.change("multi-insert")
		b.set(`[aria-label="tamsim.batch_rows of the second design"]`, "many")
		b.click("#run")
		b.shows("#status", `"many"`)
		b.click("#close")
	})

	step("a link shows its script as text, and waits for Run", func(b *tab) {
		const markup = "</textarea><u>a</u><img>"
		sql := "SELECT '" + markup + " & % + é';"
		b.open("index/1?" + url.Values{"sql": {sql}, "b": {"v25+tamsim.batch_rows=3+" + markup + "=" + markup}, "set": {"full_page_writes=off"}}.Encode())
		b.expect(fmt.Sprintf(`editor.open && scriptBox.value === %q && settingsBox.value === "full_page_writes=off"`, sql))
		b.shows("#knobs", markup)
		b.expect(`!running && !changedRun && !document.querySelector("main :is(u, img)")`)
		b.set(`[aria-label$="<img> of the second design"]`, "")
		b.run()
		b.shows("#stage", markup)
		b.shows(".head.side1", "batch_rows = 3")

		// The address is now a link to what was run.
		b.open(evaluate[string](b, "location.hash.slice(1)"))
		b.expect(fmt.Sprintf(`editor.open && !changedRun && scriptBox.value === %q && readDesigns()[1] === "v25+tamsim.batch_rows=3"`, sql))
		for _, size := range screens {
			b.do(chromedp.EmulateViewport(size[0], size[1]))
			b.expect(`document.querySelector("#run").getBoundingClientRect().bottom < innerHeight && editor.scrollWidth <= editor.clientWidth`)
		}
	})
}

// prototype is a program with two buffers of its own, of which one panics.
const prototype = `package main

import (
	"github.com/tamsim/tamsim/cmd/cli"
	"github.com/tamsim/tamsim/tam"
)

func broken(tam.BufferEnv) tam.Buffer {
	go panic("on purpose")
	select {}
}

func main() { cli.Main(cli.WithBuffer("mine", tam.NewHeapBuffer), cli.WithBuffer("broken", broken)) }
`

func TestAProgramsOwnBufferIsLive(t *testing.T) {
	dir := t.TempDir()
	root, err := filepath.Abs(checkout)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "main.go"), []byte(prototype), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"mod", "init", "example.com/mine"}, {"work", "init", ".", root}, {"build", "."}} {
		if output, err := exec.Command("go", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	b := browse(t, write(t, dir, filepath.Join(dir, "mine"), "--live", "-c", "CREATE TABLE t AS SELECT 1"))
	b.click("#change")
	const buffer = `[aria-label="tamsim.insert_buffer of the second design"]`
	b.set(buffer, "broken")
	b.click("#run")
	b.shows("#status", "panic: on purpose")
	b.set(buffer, "mine")
	b.run()
	b.goTo("the mine buffer")
}

func TestLiveNeedsGo(t *testing.T) {
	command := exec.Command(tamsim, "explore", "--live")
	command.Dir, command.Env = t.TempDir(), []string{"PATH="}
	if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), "there is no go in PATH") {
		t.Errorf("%v: %s", err, output)
	}
}

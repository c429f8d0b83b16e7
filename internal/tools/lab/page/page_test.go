package page

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

const hostile = `"></pre></title><img src=x onerror=alert(1)><script>alert(2)</script>`

// sample has the user's text in every place that can hold it.
func sample() *report.Report {
	flame := &profile.Frame{Name: "all", Stage: profile.Other, Samples: 4, Callees: []*profile.Frame{
		{Name: "large", Stage: "WAL", Samples: 3},
		{Name: "small", Stage: "form", Samples: 1, Callees: []*profile.Frame{{Name: hostile, Stage: "form", Samples: 1}}},
	}}
	summary := &profile.Summary{
		Samples: 4, Seconds: 1, Flame: flame, Top: []profile.Function{{Name: hostile, Share: 1}},
		Stages: []profile.StageShare{{Stage: "WAL", Share: 0.75}, {Stage: "form", Share: 0.25}},
	}
	before := &profile.Summary{Samples: 4, Seconds: 2, Flame: &profile.Frame{Name: "all", Stage: profile.Other, Samples: 4, Callees: []*profile.Frame{
		{Name: "large", Stage: "WAL", Samples: 4},
	}}}
	slow, fast := stats.Summarize([]float64{2, 2, 2, 2, 2.1}), stats.Summarize([]float64{1, 1, 1, 1, 1.1})
	c := report.Case{Name: hostile, About: hostile, SQL: hostile, Check: report.SameRows, Results: []report.Result{
		{Name: "old", Wall: slow, CPU: slow, Comparison: stats.Itself, Profile: before},
		{
			Name: hostile, Wall: fast, CPU: fast, Comparison: stats.Compare(slow, fast), Profile: summary,
			Counters: map[string]int64{hostile: 1}, Theirs: []report.Figure{{Source: hostile, Speedup: 1.5}},
			Server: &report.Result{Wall: fast, CPU: fast, Comparison: stats.Compare(slow, fast)},
		},
	}}
	bars := report.Experiment{
		Name: hostile, Question: hostile, Answer: hostile, Server: hostile, Theirs: []string{hostile},
		Contenders: []report.Contender{{Name: "old"}, {Name: hostile, About: hostile}},
		Explain:    []string{hostile}, Cases: []report.Case{c}, Findings: []string{hostile},
	}
	sweep := bars
	sweep.Axis, sweep.Cases = hostile, []report.Case{c, c, c}
	return &report.Report{Settings: []string{hostile}, Scale: 1, Rounds: 5, Experiments: []report.Experiment{bars, sweep}}
}

func render(t *testing.T) string {
	t.Helper()
	var html strings.Builder
	if err := Write(&html, sample()); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestThePageStandsAloneAndTextStaysText(t *testing.T) {
	html := render(t)
	if bad := regexp.MustCompile(`<img|<link|<script>alert|https?:|url\(|@import|ZgotmplZ|NaN`).FindString(html); bad != "" {
		t.Errorf("the page holds %q", bad)
	}
}

// crowd is a sweep of twelve contenders, of which the first has a very wide interval.
func crowd() report.Experiment {
	e := report.Experiment{Axis: "rows", Contenders: []report.Contender{{Name: "base"}}}
	c := report.Case{Name: "10", Results: []report.Result{{Name: "base", Comparison: stats.Itself}}}
	for i := range 12 {
		r := report.Result{Name: fmt.Sprint("contender ", i), Comparison: stats.Comparison{Ratio: 2.8, Low: 2.7, High: 2.9}}
		e.Contenders, c.Results = append(e.Contenders, report.Contender{Name: r.Name}), append(c.Results, r)
	}
	c.Results[1].Low, c.Results[1].High = 0.58, 13.6
	e.Cases = []report.Case{c, c}
	return e
}

func TestAWhiskerIsWholeOrEndsInAnArrow(t *testing.T) {
	p := curves(crowd())
	if wide := p.Curves[0].End; wide.Low <= p.Baseline {
		t.Errorf("an interval from 0.58 ends at %v, above the baseline at %v", wide.Low, p.Baseline)
	}
	var html strings.Builder
	if err := Write(&html, &report.Report{Experiments: []report.Experiment{crowd()}}); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(html.String(), `class="beyond"`); n != 4 {
		t.Errorf("%d arrows, want one at each end of two whiskers", n)
	}
}

func TestEachCurveHasRoomForItsName(t *testing.T) {
	p := curves(crowd())
	for i, c := range p.Curves {
		if c.Label < 0 || c.Label > p.Height || i > 0 && c.Label-p.Curves[i-1].Label < labelHeight {
			t.Errorf("%s is named at %v", c.Name, c.Label)
		}
	}
}

func TestAFunctionThatChangedItsCallerIsShadedByItsOwnChange(t *testing.T) {
	under := func(caller string, seconds float64) *profile.Summary {
		calls := &profile.Frame{Name: caller, Samples: 1, Callees: []*profile.Frame{{Name: "wal.Log.Insert", Samples: 1}}}
		return &profile.Summary{Samples: 1, Seconds: seconds, Flame: &profile.Frame{Name: "all", Samples: 1, Callees: []*profile.Frame{calls}}}
	}
	r := sample()
	r.Experiments = r.Experiments[:1]
	results := r.Experiments[0].Cases[0].Results
	results[0].Profile, results[1].Profile = under("single", 2), under("multi", 1)
	var html strings.Builder
	if err := Write(&html, r); err != nil {
		t.Fatal(err)
	}
	halved := regexp.MustCompile(`<button class="less2"[^>]* title="wal.Log.Insert: [^"]* 2.00 s → 1.00 s under all its callers"`)
	if n := len(halved.FindAllString(html.String(), -1)); n != 2 {
		t.Errorf("wal.Log.Insert is shown as halved under %d of its 2 callers", n)
	}
}

// probe opens the page in a frame, and writes down what it measures there.
const probe = `<iframe src="/page" width="1200" height="900"></iframe><output></output><script>
document.querySelector("iframe").onload = ({ target }) => {
  const page = target.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
  const share = (part, whole) => (part.getBoundingClientRect().width / whole.getBoundingClientRect().width).toFixed(2);
  const [root, large, small] = all(".profile:nth-child(2) .flame:not(.diff) button"), flame = () => share(large, root) + " " + share(small, root);
  const seen = ["bars " + share(all(".bar")[1], all(".bar")[0]), "points " + all("circle").length, "flame " + flame()];
  small.click();
  seen.push("zoomed " + flame());
  root.click();
  seen.push("back " + flame(), "images " + page.images.length, "scripts " + page.scripts.length);
  const [both, less, added] = all(".diff button");
  seen.push("diff " + less.className + " " + share(less, both) + " " + added.className + " " + share(added, both));
  const key = (name) => page.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: name, bubbles: true }));
  const under = (selector) => root.closest("figure").querySelector(selector).textContent;
  root.focus();
  key("ArrowDown");
  key("ArrowRight");
  seen.push("read " + under(".readout"), "stops " + [...root.parentElement.querySelectorAll("button")].filter((b) => b.tabIndex >= 0).map((b) => b.textContent));
  const box = all(".search input")[0];
  box.value = "LARG";
  box.dispatchEvent(new Event("input"));
  seen.push("found " + under(".found"), "rows " + [...all(".functions")[0].querySelectorAll("[data-name]:not([hidden])")].map((row) => row.textContent));
  const middle = (node) => node.getBoundingClientRect().left + node.getBoundingClientRect().width / 2;
  seen.push("steps " + all(".axis b").map((label, i) => Math.abs(middle(label) - middle(all("circle")[i])) < 1));
  const tops = ["h2", ".bars", ".counters", ".flame"].map((selector) => all(selector)[0].getBoundingClientRect().top);
  seen.push("ordered " + tops.every((top, i) => i == 0 || top > tops[i - 1]));
  target.width = 390;
  target.getBoundingClientRect(); // lays the frame out anew
  seen.push("overflow " + (page.documentElement.scrollWidth - page.documentElement.clientWidth));
  seen.push("fetched " + target.contentWindow.performance.getEntriesByType("resource").length);
  document.querySelector("output").textContent = seen.join(", ");
};
</script>`

func TestInChromium(t *testing.T) {
	browser := findChromium(t)
	pages := map[string]string{"/": probe, "/page": render(t)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, pages[r.URL.Path])
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(args, server.URL)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	const want = "<output>bars 0.50, points 3, flame 0.75 0.25, zoomed 0.00 1.00, back 0.75 0.25, images 0, scripts 1, " +
		"diff less3 0.89 more4 0.11, read small: 1 samples, form. This box is 25.0% of the time., stops small, " +
		"found “LARG”, with callees: 75.0% of the time., rows large2.00 s → 750 ms −1.25 s2.00 s → 750 ms −1.25 s, " +
		"steps true,true,true, ordered true, overflow 0, fetched 0</output>"
	if got := regexp.MustCompile(`<output>.*</output>`).Find(dom); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func findChromium(t *testing.T) string {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("CI needs chromium on the PATH")
	}
	t.Skip("no chromium on the PATH")
	return ""
}

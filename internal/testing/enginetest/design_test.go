package enginetest

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// loads runs an INSERT…SELECT and a COPY of 3000 rows, and returns their plans
// and counters.
func loads(s session, client tamsim.Client) string {
	s.t.Helper()
	var out strings.Builder
	client.Row = func(fields [][]byte) error {
		_, err := fmt.Fprintf(&out, "%s\n", fields[0])
		return err
	}
	client.CopyIn = func(tamsim.CopyInfo) (io.Reader, error) {
		return strings.NewReader(strings.Repeat("1\t"+strings.Repeat("x", 900)+"\n", 3000)), nil
	}
	s.exec("CREATE TABLE source AS SELECT g, repeat('x', 900) FROM generate_series(1, 3000) g; CREATE TABLE t (LIKE source)")
	for _, sql := range []string{"INSERT INTO t SELECT * FROM source", "COPY t FROM STDIN"} {
		if err := s.Run(s.t.Context(), "EXPLAIN (ANALYZE, TIMING OFF) "+sql, client); err != nil {
			s.t.Fatal(err)
		}
	}
	return out.String()
}

func ourSettings(s session) (list [][]string) {
	for _, row := range s.exec("SHOW ALL").Rows {
		if strings.HasPrefix(row[0], "tamsim.") && row[0] != "tamsim.design" {
			list = append(list, row[:2])
		}
	}
	return list
}

func TestSettingsByHandRebuildTuned(t *testing.T) {
	tuned, byHand := connect(t, open(t, "")), connect(t, open(t, ""))
	byHand.exec("SET tamsim.design = pg18")
	for _, setting := range ourSettings(tuned) {
		byHand.exec(fmt.Sprintf("SET %s = '%s'", setting[0], setting[1]))
	}
	if diff := cmp.Diff(loads(tuned, tamsim.Client{}), loads(byHand, tamsim.Client{})); diff != "" {
		t.Error(diff)
	}
}

func TestADesignLeavesNothingInTheNext(t *testing.T) {
	for _, design := range designs {
		want := ourSettings(connect(t, open(t, "", tamsim.WithSetting("tamsim.design", design))))
		s := connect(t, open(t, "", tamsim.WithSetting("tamsim.design", "tuplestore")))
		s.exec("SET tamsim.design = " + design)
		if diff := cmp.Diff(want, ourSettings(s)); diff != "" {
			t.Errorf("%s: %s", design, diff)
		}
	}
}

func TestWatchingChangesNothing(t *testing.T) {
	for _, design := range []string{"pg18", "v25", "tuned"} {
		start := func() session { return connect(t, open(t, "", tamsim.WithSetting("tamsim.design", design))) }
		buffered, lines := 0, 0
		watched := loads(start(), tamsim.Client{
			Trace: func(string) { lines++ },
			Observe: func(e tam.Event) {
				if e, ok := e.(tam.RowBuffered); ok {
					if tuple, _ := e.Row.Peek(); len(tuple) == 932 {
						buffered++
					}
				}
			},
		})
		if diff := cmp.Diff(loads(start(), tamsim.Client{}), watched); diff != "" {
			t.Errorf("%s: %s", design, diff)
		}
		if want := map[string]int{"pg18": 3000, "v25": 6000, "tuned": 6000}[design]; buffered != want || lines < want {
			t.Errorf("%s: saw %d rows buffered in %d lines, want %d", design, buffered, lines, want)
		}
	}
}

// spy is an outsider's buffer with every shortcut, which notes the methods called.
type spy struct {
	tam.Buffer
	called map[string]bool
}

func (s spy) Add(row *slot.Slot) (int, error) {
	s.called["Add"] = true
	return s.Buffer.Add(row)
}

func (s spy) Drain(write tam.WriteFunc) error {
	s.called["Drain"] = true
	return s.Buffer.Drain(write)
}

func (s spy) AddBatch(rows *slot.Batch, lent bool) (int, int, error) {
	s.called[map[slot.Shape]string{slot.AsValues: "AddBatch of values", slot.AsTuples: "AddBatch of tuples"}[rows.Shape]] = true
	return s.Buffer.(tam.BatchBuffer).AddBatch(rows, lent)
}

func (s spy) DrainBatch(write func(*slot.Desc, []slot.Tuple) error) error {
	s.called["DrainBatch"] = true
	return s.Buffer.(tam.BatchBuffer).DrainBatch(write)
}

func TestHandoffDecidesWhatABufferIsCalledWith(t *testing.T) {
	for handoff, want := range map[string][]string{"row": {"Add", "Drain"}, "batch": {"AddBatch of tuples", "AddBatch of values", "DrainBatch"}} {
		for _, trace := range []func(string){nil, func(string) {}} {
			called := map[string]bool{}
			s := connect(t, open(t, "", tamsim.WithSetting("tamsim.handoff", handoff), tamsim.WithSetting("tamsim.insert_buffer", "spy"),
				tamsim.WithSetting("tamsim.copy_convert", "row"), // so that COPY's rows come as values
				tamsim.WithBuffer("spy", func(env tam.BufferEnv) tam.Buffer {
					clear(called) // of the statement that made the source
					return spy{tam.NewHeapBuffer(env), called}
				})))
			seen := map[string]bool{}
			plans := loads(s, tamsim.Client{Trace: trace, Observe: func(e tam.Event) {
				if _, ok := e.(tam.PageChosen); ok {
					maps.Copy(seen, called)
				}
			}})
			if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) || strings.Count(plans, "Handoff: "+handoff) != 2 {
				t.Errorf("handoff %s: called %v, want %v, under\n%s", handoff, got, want, plans)
			}
		}
	}
}

func TestExplainSaysWhyAShortcutIsNotTaken(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec("CREATE TABLE t (a int); CREATE TABLE l (a int) USING lsm")
	for sql, want := range map[string]string{
		"EXPLAIN INSERT INTO t SELECT a + 1 FROM t":                                                        "Handoff: row, because the query makes its rows one by one",
		"EXPLAIN INSERT INTO t TABLE l":                                                                    "Handoff: row, because the source is no BatchScanner",
		"SET LOCAL tamsim.insert_buffer = virtual; EXPLAIN COPY t FROM STDIN":                              "row to the buffer, which is no BatchBuffer",
		"SET LOCAL tamsim.simd = off; EXPLAIN COPY t FROM STDIN":                                           "Settings: tamsim.simd = off",
		"SET LOCAL tamsim.design = pg18; SET LOCAL tamsim.copy_method = single; EXPLAIN COPY t FROM STDIN": "because tamsim.copy_method is single",
	} {
		if got := s.text(sql); !strings.Contains(got, want) {
			t.Errorf("%s: no %q in\n%s", sql, want, got)
		}
	}
}

func TestPageFillChangesNoByte(t *testing.T) {
	outcome := func(fill string) (plans string, files map[string][]byte) {
		dir := t.TempDir()
		s := connect(t, open(t, dir, tamsim.WithSetting("tamsim.page_fill", fill)))
		plans = loads(s, tamsim.Client{})
		s.exec("CREATE TABLE ragged (a int, b text) WITH (fillfactor = 70)")
		s.exec("INSERT INTO ragged SELECT nullif(g % 5, 0), repeat('x', g * 7 % 3001) FROM generate_series(1, 3000) g; CHECKPOINT")
		files = map[string][]byte{}
		for _, table := range []string{"t", "ragged"} {
			pages, err := os.ReadFile(filepath.Join(dir, s.text("SELECT pg_relation_filepath('"+table+"')")))
			if err != nil {
				t.Fatal(err)
			}
			files[table] = pages
		}
		return plans, files
	}
	const line = "  Page fill: fused with the WAL record\n"
	plainPlans, plain := outcome("plain")
	fusedPlans, fused := outcome("fused")
	if strings.Count(fusedPlans, line) != 2 && simd.Auto.Resolve() != simd.Off || strings.Contains(plainPlans, line) {
		t.Errorf("fused:\n%s\nplain:\n%s", fusedPlans, plainPlans)
	}
	if !maps.EqualFunc(plain, fused, bytes.Equal) { // the pages hold their records' LSNs too
		t.Error("the pages differ")
	}
}

func TestWriteBehindWritesDuringTheLoad(t *testing.T) {
	for value, want := range map[string]bool{"on": true, "off": false} {
		s := connect(t, open(t, "", tamsim.WithSetting("tamsim.write_behind", value)))
		s.exec("CREATE TABLE t (a text)")
		written := s.exec("INSERT INTO t SELECT repeat('x', 1900) FROM generate_series(1, 3000)").Counters.PagesWritten
		if written > 0 != want {
			t.Errorf("write_behind = %s wrote %d pages", value, written)
		}
	}
}

// readFunc is an io.Reader.
type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

func TestAWorkerReadsWhileRowsAreInserted(t *testing.T) {
	s := connect(t, open(t, "", tamsim.WithSetting("tamsim.copy_workers", "1")))
	s.exec("CREATE TABLE t (a int)")
	readToTheEnd := make(chan struct{})
	input := io.MultiReader(strings.NewReader(strings.Repeat("1\n", 1000)), readFunc(func([]byte) (int, error) {
		close(readToTheEnd)
		return 0, io.EOF
	}))
	err := s.Run(t.Context(), "COPY t FROM STDIN", tamsim.Client{
		CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return input, nil },
		Observe: func(e tam.Event) {
			if _, ok := e.(tam.Flush); ok {
				select {
				case <-readToTheEnd:
				case <-time.After(30 * time.Second):
					t.Error("nothing was read while the flush waited")
				}
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
}

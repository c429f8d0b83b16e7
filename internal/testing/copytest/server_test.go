package copytest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim"
	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/internal/testing/valuegen"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
)

// server is a session of a real PostgreSQL, which answers as an engine does.
type server struct {
	t       *testing.T
	conn    *pgconn.PgConn
	input   string // a file that both sides can read
	notices []*tamsim.Error
}

func newServer(t *testing.T) *server {
	cluster := pgtest.Start(t, "fsync=off", "log_min_messages=fatal")
	s := &server{t: t, input: filepath.Join(cluster.Dir(), "input")}
	var err error
	s.conn, err = pgserver.Dial(t.Context(), cluster.Dir(), func(_ *pgconn.PgConn, n *pgconn.Notice) {
		s.notices = append(s.notices, fromServer((*pgconn.PgError)(n)))
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.conn.Conn().Close() })
	if err := errors.Join(os.WriteFile(s.input, nil, 0o600), cluster.Own(s.input)); err != nil {
		t.Fatal(err)
	}
	return s
}

func fromServer(e *pgconn.PgError) *tamsim.Error {
	return &tamsim.Error{
		Severity: pgerr.Severity(e.Severity), Code: pgerr.Code(e.Code), Message: e.Message, Detail: e.Detail, Context: e.Where,
	}
}

func (s *server) run(sql string) result {
	var output bytes.Buffer
	s.notices = nil
	tag, err := s.conn.CopyTo(s.t.Context(), &output, sql)
	r := result{tag: tag.String(), output: output.Bytes(), notices: s.notices}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		r.err = fromServer(e)
	} else if err != nil {
		s.t.Fatal(err)
	}
	return r
}

// transcript is what both sides must agree on. Hints are left out, and so are
// warnings, since tamsim gives more of both. So is the output of a failed dump,
// which depends on buffering.
func (r result) transcript() []byte {
	var b bytes.Buffer
	report := func(e *tamsim.Error) {
		fmt.Fprintf(&b, "%s %s\nDETAIL %s\nCONTEXT %s\n", e.Code, e.Message, e.Detail, e.Context)
	}
	for _, notice := range r.notices {
		if notice.Severity == pgerr.SeverityNotice {
			report(notice)
		}
	}
	if r.err != nil {
		report(r.err)
	} else {
		fmt.Fprintf(&b, "%s\n%s", r.tag, r.output)
	}
	return b.Bytes()
}

func seeds(t *testing.T) (first, last uint64) {
	if chosen := os.Getenv("TAMSIM_SEEDS"); chosen != "" {
		if _, err := fmt.Sscanf(chosen, "%d-%d", &first, &last); err != nil {
			t.Fatalf("TAMSIM_SEEDS is not first-last: %v", err)
		}
		return first, last
	}
	if os.Getenv("TAMSIM_LONG") != "" {
		return 1, 3000
	}
	return 1, 200
}

func TestCopyAgreesWithServer(t *testing.T) {
	pg, e := newServer(t), newEngine(t)
	first, last := seeds(t)
	outcomes, failures, large := map[string]int{}, 0, 0
	for seed := first; seed <= last && failures < 8; seed++ {
		s := newScenario(seed)
		outcome, problem := compare(pg, e, s)
		if outcomes[outcome]++; problem != "" {
			t.Errorf("seed %d: %s", seed, problem)
			failures++
		}
		if outcome == "loaded" && len(s.input) > readBuffer {
			large++
		}
	}
	t.Logf("outcomes of the loads: %v; %d loaded more than a read buffer", outcomes, large)
	if runs, loaded := int(last-first+1), outcomes["loaded"]; runs >= 200 && failures == 0 && (loaded < runs/4 || loaded > runs*3/4 || large == 0) {
		t.Errorf("the inputs are not a mix of good and bad, small and large")
	}
}

// readBuffer is the most that COPY reads at once.
const readBuffer = 256 << 10

// compare runs a scenario on both sides, under a random choice of our settings.
func compare(pg *server, e engine, s *scenario) (outcome, problem string) {
	settings := fmt.Sprintf("SET tamsim.design = '%s'; SET tamsim.copy_scanner = '%s'; SET tamsim.copy_writer = '%s'; SET tamsim.simd = '%s'",
		s.Of("tuned|tuned|pg18|v25|tuplestore"), valuegen.Pick(s.Gen, append(pgcopy.Scanners(), "mask", "mask")...),
		valuegen.Pick(s.Gen, pgcopy.WriterKinds()...), s.Of("auto|auto|off"))
	am := s.Of("heap|heap|heap|lsm")
	e.must("%s; DROP TABLE IF EXISTS t; %s USING %s", settings, s.create, am)
	pgtest.Query(pg.t, pg.conn, "DROP TABLE IF EXISTS t; "+s.create)
	if err := os.WriteFile(pg.input, s.input, 0o600); err != nil {
		pg.t.Fatal(err)
	}
	describe := func(sql string, got, want result) string {
		d := difference(got.transcript(), want.transcript())
		if d == "" {
			return ""
		}
		return fmt.Sprintf("%s\n%q USING %s\n%q\ninput of %d bytes: %.300q\n%s", settings, s.create, am, sql, len(s.input), s.input, d)
	}

	load := strings.Replace(s.load, "%s", pg.input, 1)
	got, want := e.run(load), pg.run(load)
	if outcome = "loaded"; want.err != nil {
		outcome = string(want.err.Code)
	}
	if refused(got, want) {
		return "refused", ""
	}
	excuseReadAhead(&got, want)
	excuseStaleValue(load, got, want)
	if problem = describe(load, got, want); problem != "" {
		return outcome, problem
	}

	dump := s.dump
	if am == "heap" && !mayBeCompressed(pg) {
		return outcome, describe(dump, e.run(dump), pg.run(dump))
	}
	dump = "COPY t TO STDOUT"
	return outcome, describe(dump, e.run(dump).sorted(), pg.run(dump).sorted())
}

// mayBeCompressed reports whether the table has a long row. Our compressor may
// give it another size than the server's does, and so other rows another page.
func mayBeCompressed(pg *server) bool {
	return pgtest.Query(pg.t, pg.conn, "SELECT max(octet_length(t::text)) > 1500 FROM t")[0][0] == "t"
}

func (r result) sorted() result {
	r.output = bytes.Join(slices.SortedFunc(bytes.Lines(r.output), bytes.Compare), nil)
	return r
}

// refused reports whether the load met a documented limit: a time zone that we
// lack, or a binary field that claims to be huge, and so fails on both sides.
func refused(got, want result) bool {
	return got.err != nil && (got.err.Code == pgerr.FeatureNotSupported && strings.HasPrefix(got.err.Message, "time zone") ||
		got.err.Code == pgerr.ProgramLimitExceeded && want.err != nil)
}

// excuseReadAhead drops our notices of rows that were skipped after the one that
// breaks a constraint. The server stops reading there; we have read on.
func excuseReadAhead(got *result, want result) {
	if want.err != nil && (want.err.Code == pgerr.NotNullViolation || want.err.Code == pgerr.UniqueViolation) {
		for len(got.notices) > len(want.notices) && strings.HasPrefix(got.notices[len(got.notices)-1].Message, "skipping row") {
			got.notices = got.notices[:len(got.notices)-1]
		}
	}
}

// excuseStaleValue cuts the context short where the server, right after a skipped
// row, still names that row's column and quotes a buffer that it has since reused.
func excuseStaleValue(load string, got, want result) {
	if !strings.Contains(load, "ON_ERROR") || got.err == nil || want.err == nil || !strings.Contains(want.err.Context, ", column ") {
		return
	}
	switch want.err.Code {
	case pgerr.BadCopyFileFormat, pgerr.CharacterNotInRepertoire, pgerr.UntranslatableCharacter:
		got.err.Context, _, _ = strings.Cut(got.err.Context, ": ")
		want.err.Context, _, _ = strings.Cut(want.err.Context, ": ")
	case pgerr.UniqueViolation:
		want.err.Context, _, _ = strings.Cut(want.err.Context, ", column ")
	}
}

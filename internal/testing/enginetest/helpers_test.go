package enginetest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
)

// session is a session that fails the test on any error it does not expect.
type session struct {
	*tamsim.Session
	t *testing.T
}

func open(t *testing.T, dir string, opts ...tamsim.Option) *tamsim.DB {
	t.Helper()
	db, err := tamsim.Open(dir, append(opts, tamsim.WithSetting("fsync", "off"))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeDB(t, db) })
	return db
}

func closeDB(t *testing.T, db *tamsim.DB) {
	t.Helper()
	if err := db.Close(); err != nil {
		t.Error(err)
	}
}

func connect(t *testing.T, db *tamsim.DB) session { return session{db.Session(), t} }

func (s session) exec(sql string) tamsim.Result {
	s.t.Helper()
	result, err := s.Exec(s.t.Context(), sql)
	if err != nil {
		s.t.Fatalf("%s: %v", sql, err)
	}
	return result
}

// text returns a result with | between fields and a line to each row.
func (s session) text(sql string) string {
	s.t.Helper()
	var lines []string
	for _, row := range s.exec(sql).Rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, "\n")
}

func (s session) expect(sql, want string) {
	s.t.Helper()
	if got := s.text(sql); got != want {
		s.t.Errorf("%s:\ngot  %q\nwant %q", sql, got, want)
	}
}

func (s session) refuse(sql, code string) {
	s.t.Helper()
	_, err := s.Exec(s.t.Context(), sql)
	_ = wantCode(s.t, fmt.Errorf("%s: %w", sql, err), code)
}

func (s session) copyIn(sql, data string) (result tamsim.Result, err error) {
	err = s.Run(s.t.Context(), sql, tamsim.Client{
		CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return strings.NewReader(data), nil },
		Done:   func(r tamsim.Result) error { result = r; return nil },
	})
	return result, err
}

func wantCode(t *testing.T, err error, code string) *tamsim.Error {
	t.Helper()
	e, ok := errors.AsType[*tamsim.Error](err)
	if !ok || string(e.Code) != code {
		t.Fatalf("got error %v, want SQLSTATE %s", err, code)
	}
	return e
}

//go:build unix

package enginetest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tamsim/tamsim"
)

func TestCancelEndsTheWaitForAPipesOtherEnd(t *testing.T) {
	db, err := tamsim.Open("")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	s := db.Session()
	if _, err := s.Exec(t.Context(), "CREATE TABLE t (a int)"); err != nil {
		t.Fatal(err)
	}
	for _, direction := range []string{"FROM", "TO"} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		_, err := s.Exec(ctx, "COPY t "+direction+" '"+pipe+"'")
		if e, ok := errors.AsType[*tamsim.Error](err); !ok || e.Code != "57014" {
			t.Errorf("COPY %s: got %v", direction, err)
		}
	}
}

func TestCopyFailsWithoutWaitingForMoreInput(t *testing.T) {
	s := connect(t, open(t, "", tamsim.WithSetting("tamsim.copy_workers", "1"), tamsim.WithSetting("statement_timeout", "60s")))
	s.exec("CREATE TABLE t (a int NOT NULL)")
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	writer, err := os.OpenFile(pipe, os.O_RDWR, 0) // and stays open
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	if _, err := writer.WriteString("1\n\\N\n3\n"); err != nil {
		t.Fatal(err)
	}
	s.refuse("COPY t FROM '"+pipe+"'", "23502")
}

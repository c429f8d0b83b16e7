package enginetest

import (
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// borrower is an outsider's buffer that counts the tuples which it is given.
type borrower struct {
	tam.Buffer
	tam.BatchBuffer
	lent, copied *int
}

func (b borrower) AddBatch(rows *slot.Batch, lent bool) (int, int, error) {
	*map[bool]*int{true: b.lent, false: b.copied}[lent] += len(rows.Tuples)
	return b.BatchBuffer.AddBatch(rows, lent)
}

func copyIn(s session, sql, input string) (result tamsim.Result, err error) {
	err = s.Run(s.t.Context(), sql, tamsim.Client{
		CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return strings.NewReader(input), nil },
		Done:   func(r tamsim.Result) error { result = r; return nil },
	})
	return result, err
}

func TestCopyLendsFormedTuplesWhenItMay(t *testing.T) {
	var lent, copied int
	s := connect(t, open(t, "", tamsim.WithSetting("tamsim.insert_buffer", "borrower"), tamsim.WithSetting("tamsim.batch_rows", "10"),
		tamsim.WithBuffer("borrower", func(env tam.BufferEnv) tam.Buffer {
			buffer := tam.NewHeapBuffer(env)
			return borrower{buffer, buffer.(tam.BatchBuffer), &lent, &copied}
		})))
	s.exec("CREATE TABLE t (a int NOT NULL); CREATE TABLE checked (a int CHECK (a > 0))")
	for sql, want := range map[string][2]int{
		"COPY t FROM STDIN":                                      {20, 5},
		"COPY t FROM STDIN WHERE a > 0":                          {},
		"COPY checked FROM STDIN":                                {},
		"SET LOCAL tamsim.handoff = row; COPY t FROM STDIN":      {},
		"SET LOCAL tamsim.copy_convert = row; COPY t FROM STDIN": {},
	} {
		lent, copied = 0, 0
		if _, err := copyIn(s, sql, strings.Repeat("1\n", 25)); err != nil || [2]int{lent, copied} != want {
			t.Errorf("%s: %d tuples lent and %d copied, want %v; %v", sql, lent, copied, want, err)
		}
	}
}

// pipe yields 64 kB at most, and counts the reads that would wait for more.
type pipe struct {
	rest  string
	waits int
}

func (p *pipe) Read(buf []byte) (int, error) {
	if p.rest == "" {
		p.waits++
		return 0, io.EOF
	}
	n := copy(buf[:min(len(buf), 64<<10)], p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

func TestParsersDoNotWaitOnAPipePastItsEndMarker(t *testing.T) {
	s := connect(t, open(t, "", tamsim.WithSetting("tamsim.copy_workers", "3")))
	s.exec("CREATE TABLE t (a int)")
	for size := 512 << 10; size < 576<<10; size += 4 << 10 { // some end with a read
		input := &pipe{rest: strings.Repeat("1234567\n", size/8-1) + "1234\n\\.\n"}
		err := s.Run(t.Context(), "COPY t FROM STDIN", tamsim.Client{CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return input, nil }})
		if err != nil || input.waits > 0 {
			t.Errorf("%d bytes: %d reads past the end; %v", size, input.waits, err)
		}
	}
}

// The input is long enough for several pieces, and most of its line ends are quoted.
func TestCopysShortcutsLeaveTheSamePagesAndErrors(t *testing.T) {
	var input strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&input, "%d,%s,\"%s\"\n", i, []string{"", "1.5"}[min(1, i%7)], strings.Repeat("a\n\"\"b,", i%60))
	}
	outcome := func(settings string) string {
		s := connect(t, open(t, ""))
		s.exec("CREATE TABLE t (a int NOT NULL, b float8, c text); SET tamsim.write_behind = off; " + settings)
		result, err := copyIn(s, "COPY t FROM STDIN CSV", input.String())
		if err != nil {
			t.Fatal(err)
		}
		c := result.Counters
		out := fmt.Sprint(c.Rows, c.Flushes(), c.TuplesFormed, c.WALRecords, c.WALBytes, crc32.ChecksumIEEE([]byte(s.text("SELECT ctid, * FROM t"))))
		for _, bad := range []string{",,\n", "x,,\n"} {
			_, err := copyIn(s, "COPY t FROM STDIN CSV", input.String()+bad+input.String())
			out += "\n" + pgerr.From(err).Verbose()
		}
		return out
	}
	want := outcome("SET tamsim.copy_workers = 0; SET tamsim.handoff = row; SET tamsim.copy_convert = row")
	for _, workers := range []string{"0", "1", "3"} {
		if got := outcome("SET tamsim.copy_workers = " + workers); got != want {
			t.Errorf("with %s workers:\n%s\nwant\n%s", workers, got, want)
		}
	}
}

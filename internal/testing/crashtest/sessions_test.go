package crashtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/tam/vfs"
)

const (
	writers    = 4
	commitRows = 40
	idsEach    = 1_000_000
)

// tally counts each writer's acknowledged commits.
type tally [writers]atomic.Int32

func (t *tally) read() (counts [writers]int) {
	for i := range t {
		counts[i] = int(t[i].Load())
	}
	return counts
}

// write commits rows with ids of its own to both tables, again and again.
// Writer 0 also runs checkpoints.
func (t *tally) write(db *tamsim.DB, writer, commits int) error {
	session := db.Session()
	defer session.Close()
	for i := range commits {
		first := writer*idsEach + i*commitRows
		sql := fmt.Sprintf("SET tamsim.design = '%s';", designs[writer%len(designs)])
		for _, table := range []string{"h", "l"} {
			sql += fmt.Sprintf("INSERT INTO %s SELECT g, repeat('x', g %% 300) FROM generate_series(%d, %d) g;", table, first, first+commitRows-1)
		}
		_, err := session.Exec(context.Background(), sql)
		if err == nil {
			t[writer].Add(1)
		}
		if err == nil && writer == 0 && i%3 == 0 {
			_, err = session.Exec(context.Background(), "CHECKPOINT")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// verifyTally checks that each writer's commits are whole in both tables, and
// number at least before and at most one more than after.
func verifyTally(disk vfs.FS, before, after [writers]int) (err error) {
	db, err := open(disk)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	count := func(table string, writer int) int {
		sql := fmt.Sprintf("SELECT count(*) FROM %s WHERE id / %d = %d", table, idsEach, writer)
		return must(strconv.Atoi(must(db.Session().Exec(context.Background(), sql)).Rows[0][0]))
	}
	if findings := must(db.Check(context.Background())); len(findings) > 0 {
		return fmt.Errorf("check finds %v", findings)
	}
	for writer := range writers {
		h, l := count("h", writer), count("l", writer)
		if h != l || h%commitRows != 0 || h/commitRows < before[writer] || h/commitRows > after[writer]+1 {
			return fmt.Errorf("writer %d has %d and %d rows after %d commits", writer, h, l, before[writer])
		}
	}
	return nil
}

func TestCrashAmongSessions(t *testing.T) {
	mem, _ := build(t, create("h", "heap", true, false), create("l", "lsm", false, false))
	rng, points := rand.New(rand.NewPCG(0, 7)), 0
	var acknowledged tally
	db := must(open(watch(mem, func(op vfs.Op) error {
		if t.Failed() || !writes(op) || rng.IntN(scale(30, 20, 8)) > 0 {
			return nil
		}
		before := acknowledged.read()
		im := image{disk: crash(mem, rng)}
		after := acknowledged.read()
		if err := verifyTally(im.disk.Crash(0, nil), before, after); err != nil {
			t.Errorf("crash before %s on %s: %v\nThe directory is saved in %s", op.Kind, op.Path, err, im.save())
		}
		points++
		return nil
	})))
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			if err := acknowledged.write(db, writer, scale(3, 10, 60)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if err := db.Close(); err != nil || points == 0 {
		t.Errorf("%d crash points: %v", points, err)
	}
	t.Logf("%d crash points", points)
}

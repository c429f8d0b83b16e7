package crashtest

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/tam/vfs"
)

// contents sums up a table, whatever the order of its rows.
type contents struct {
	AM       string
	Unlogged bool
	Rows     int
	Sum      uint64
}

// state is what a new session sees, by table.
type state map[string]contents

func observe(db *tamsim.DB) (state, error) {
	session := db.Session()
	defer session.Close()
	seen := state{}
	for _, table := range db.Tables() {
		c := contents{AM: table.AM, Unlogged: table.Unlogged}
		err := session.Run(context.Background(), "SELECT * FROM "+table.Name, tamsim.Client{Row: func(fields [][]byte) error {
			var crc uint32
			for _, field := range fields {
				crc = crc32.Update(crc+1, crc32.IEEETable, field)
			}
			c.Rows, c.Sum = c.Rows+1, c.Sum+uint64(crc)
			return nil
		}})
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", table.Name, err)
		}
		seen[table.Name] = c
	}
	return seen, nil
}

// survivesAs reports whether recovery may turn s into got. An unlogged table
// is whole if the crash found the database closed, and else empty.
func (s state) survivesAs(got state) bool {
	return maps.EqualFunc(s, got, func(want, got contents) bool {
		return got == want || want.Unlogged && got == contents{AM: want.AM, Unlogged: true}
	})
}

// audit checks a database that has just been opened, and returns its state.
func audit(db *tamsim.DB, fsys vfs.FS, allowed []state) (state, error) {
	got, err := observe(db)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(allowed, func(s state) bool { return s.survivesAs(got) }) {
		return nil, fmt.Errorf("the tables are\n%v\nand not one of\n%v", got, allowed)
	}
	findings, err := db.Check(context.Background())
	if err != nil || len(findings) > 0 {
		return nil, errors.Join(err, fmt.Errorf("check finds %v", findings))
	}
	return got, noLeftovers(fsys)
}

// noLeftovers checks that each relation file is a table's, an index's or a
// sequence's. TOAST takes the two numbers after its table's. The control file of a
// database that has just been opened has the whole catalog.
func noLeftovers(fsys vfs.FS) error {
	last, err := control.Read(fsys, dataDir)
	if err != nil {
		return err
	}
	owned := map[int]bool{}
	for _, t := range last.Catalog.Tables {
		for _, s := range t.Storages() {
			owned[int(s.File)] = true
		}
		owned[int(t.Storage.File)+1], owned[int(t.Storage.File)+2] = true, true
	}
	names, err := fsys.List(dataDir + "/base")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range names {
		digits, _, _ := strings.Cut(name, "_")
		if number, _ := strconv.Atoi(digits); !owned[number] {
			return fmt.Errorf("base/%s belongs to no relation", name)
		}
	}
	return nil
}

// carryOn commits a row to each table of a recovered database, and checks that
// nothing else changes. A transaction id used twice would raise dead rows, and
// a sequence that went back would break its column's key.
func carryOn(db *tamsim.DB, before state) (state, error) {
	session := db.Session()
	defer session.Close()
	if len(before) == 0 { // a commit that syncs the WAL and nothing else
		_, err := session.Exec(context.Background(), create("first", "lsm", false, false).sql)
		return state{"first": {AM: "lsm"}}, err
	}
	// A partition, which the scripts name part_*, gets its row through its parent.
	tables := slices.DeleteFunc(db.Tables(), func(t tamsim.TableInfo) bool { return t.MatView || strings.HasPrefix(t.Name, "part_") })
	for _, table := range tables {
		sql := fmt.Sprintf("INSERT INTO %s VALUES (%d, 'after')", table.Name, -1-before[table.Name].Rows)
		if _, err := session.Exec(context.Background(), sql); err != nil {
			return nil, fmt.Errorf("%s: %w", sql, err)
		}
	}
	after, err := observe(db)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		if was, is := before[table.Name].Rows, after[table.Name].Rows; is != was+1 {
			return nil, fmt.Errorf("one more row took %s from %d rows to %d", table.Name, was, is)
		}
	}
	return after, nil
}

package tamsim_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/tamsim/tamsim"
)

// The same INSERT…SELECT under each design. The rows are the same; the work is not.
func Example() {
	db, err := tamsim.Open("") // a throw-away database
	if err != nil {
		log.Fatal(err)
	}
	s := db.Session()
	exec := func(sql string) tamsim.Result {
		result, err := s.Exec(context.Background(), sql)
		if err != nil {
			log.Fatal(err)
		}
		return result
	}

	exec("CREATE TABLE source AS SELECT g AS a, g % 1000 AS b FROM generate_series(1, 10000) g")
	exec("CREATE TABLE target (LIKE source)")
	for _, design := range []string{"pg18", "v25", "tuplestore", "tuned"} {
		exec("TRUNCATE target; SET tamsim.design = " + design)
		c := exec("INSERT INTO target SELECT * FROM source").Counters
		sum := exec("SELECT sum(a) FROM target").Rows[0][0]
		fmt.Printf("%-10s sum %s, %5d WAL records, %5d columns deformed\n", design, sum, c.WALRecords, c.ColumnsDeformed)
	}
	if err := db.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// pg18       sum 50005000, 10001 WAL records,     0 columns deformed
	// v25        sum 50005000,    55 WAL records, 20000 columns deformed
	// tuplestore sum 50005000,    55 WAL records,     0 columns deformed
	// tuned      sum 50005000,    55 WAL records,     0 columns deformed
}

func ExampleSession_Run() {
	db, err := tamsim.Open("")
	if err != nil {
		log.Fatal(err)
	}
	err = db.Session().Run(context.Background(), `
		CREATE TABLE plants (id int PRIMARY KEY, name text);
		COPY plants FROM STDIN (FORMAT csv);
		COPY plants TO STDOUT`,
		tamsim.Client{
			CopyIn:  func(tamsim.CopyInfo) (io.Reader, error) { return strings.NewReader("1,fern\n2,\n"), nil },
			CopyOut: func(tamsim.CopyInfo) (io.Writer, error) { return os.Stdout, nil },
		})
	if err := errors.Join(err, db.Close()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1	fern
	// 2	\N
}

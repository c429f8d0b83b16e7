package explore

import (
	"fmt"
	"strings"
)

const plants = `(1, 'fern'), (2, 'moss'), (3, 'ivy'), (4, 'oak'), (5, 'elm')`

// plantNotes opens with a line of 64 bytes, so that the masks' blocks are the
// lines of the picture.
const plantNotes = `1,fern,grows in the shade of old walls and needs hardly any sun
2,moss,"soft, green and damp"
3,ivy,climbs anything
4,oak,"slow, but ""mighty"" in the end"
5,elm,
6,yew,"evergreen, and poisonous"
7,ash,comes into leaf late
8,fir,"tall, straight, sticky"
9,box,makes a hedge
`

var usualGauges = []gauge{pins, locks, walRecords, walBytes}

// lessons are in the order of the guide's chapters. An answer explains and gives
// no figure: those beside it are the run's, and the tests hold it to them.
func lessons() []plan {
	return []plan{{
		name: "multi-insert", title: "Multi-insert",
		question: "Why does a batch write less WAL than the same rows one at a time?",
		opening: "A table is a file of 8 KB pages, and a row on a page is a tuple. The code that stores them is the heap. Before a changed page may go to disk, the change must be described in the " +
			"write-ahead log, the WAL. Here the same five rows are stored in two ways. Watch what is done once for each row, and what only once.",
		answer: "To change a page, the heap must pin it in memory, lock it, and write a WAL record that opens with a header and says which page it is about. " +
			"None of that depends on the row. Single insert pays it for every row. Multi-insert lets rows wait in a buffer, and pays it once for each page. " +
			"The rows end up in the same places either way.",
		designs: [2]string{"pg18", "v25"},
		about: [2]string{
			"PostgreSQL 18 stores each row of an INSERT as it comes.",
			"The proposal collects rows in a buffer, and stores them together.",
		},
		views: []view{slotView, bytesView, logView}, gauges: usualGauges,
		knobs:  []string{"tamsim.batch_rows", "tamsim.insert_method"},
		setup:  "CREATE TABLE seeds (id int, name text);\nINSERT INTO seeds VALUES\n  " + plants + ";\nCREATE TABLE plants (LIKE seeds);",
		script: "INSERT INTO plants SELECT * FROM seeds;",
	}, {
		name: "wide-rows", title: "Wide rows",
		question: "Why can a buffer of virtual slots lose on wide rows?",
		opening: "A row travels in a slot, either as a tuple, which is the bytes that a page holds, or as an array of values, which makes the slot virtual. " +
			"Taking a tuple apart is called deforming, and putting it together forming. Here rows of 100 columns go from one table to another. Watch those two counts.",
		answer: "The scan hands over tuples, and the page wants tuples. A buffer of virtual slots stands between them: it deforms every column of every row, " +
			"and forms the same tuple again at the flush. That work grows with the columns. What a batch saves does not, and it shrinks as fewer rows fit on a page. " +
			"A buffer that keeps the tuple's bytes writes the same WAL without the detour. To time it, run: tamsim bench sweep-columns.",
		designs: [2]string{"v25", "formed"},
		about:   [2]string{"The proposal's buffer holds rows as values.", "Its successor's buffer holds rows as tuples."},
		views:   []view{slotView, bytesView, logView}, gauges: []gauge{pins, locks, walRecords, walBytes, deformed, formed},
		knobs:  []string{"tamsim.insert_buffer", "tamsim.batch_rows"},
		setup:  "CREATE TABLE source AS SELECT\n  " + wideColumns(100) + "\nFROM generate_series(1, 30) g;\nCREATE TABLE wide (LIKE source);",
		script: "INSERT INTO wide SELECT * FROM source;",
	}, {
		name: "simd", title: "SIMD",
		question: "How does a scanner find the fields without looking at each byte?",
		opening: "COPY must find where each field of a CSV file ends. A comma ends one, unless it is within quotes, so what a byte means depends on all the bytes before it. " +
			"SIMD, or single instruction, multiple data, lets a CPU compare a whole vector of bytes at once. Here two scanners race over the same input. Watch how far each gets in a step.",
		answer: "It turns 64 bytes into bit masks, one for each kind of special character, and then does arithmetic on the masks. " +
			"A running exclusive or of the quote bits tells which bytes are within quotes, and the separators that are left end the fields. " +
			"A turn costs more than a look at one byte, but no byte is a branch for the CPU to guess. Only the first line, which tells how lines end, goes byte by byte. " +
			"The patches for PostgreSQL use vectors only to skip plain bytes: tamsim explore --designs pg18,pg19.",
		designs: [2]string{"pg18", "pg18+tamsim.copy_scanner=mask"},
		about:   [2]string{"PostgreSQL 18 takes a byte at a time.", "tamsim's own scanner takes 64 bytes at a time."},
		views:   []view{inputView}, gauges: []gauge{turns, singleBytes, vectorBytes}, race: true,
		knobs:  []string{"tamsim.copy_scanner"},
		setup:  "CREATE TABLE plants (id int, name text, note text);",
		script: "COPY plants FROM STDIN (FORMAT csv);\n" + plantNotes + `\.`,
	}, {
		name: "index", title: "Index",
		question: "When does a buffered row get its index entry?",
		opening: "An index is a tree of pages, whose leaves hold keys in order, each with the address of its row. " +
			"Here four rows go to a table whose index has nearly filled its one leaf, since its keys are very long. Watch when the index is touched, and what a full leaf does.",
		answer: "Only after the flush. An entry holds the row's address, and a row in a buffer has none. So the access method calls back for each row once the batch is on its pages, " +
			"and that is also when a duplicate key is found. The callback still descends the tree for each row, so the batch saves nothing in the index. " +
			"With tamsim.index_insert = leaf it does: the keys are sorted, and those of one leaf share a lock and a record.",
		designs: [2]string{"pg18", "v25"},
		about:   [2]string{"Each row is stored, and then indexed.", "The rows wait, are stored together, and are then indexed one by one."},
		views:   []view{slotView, indexView, bytesView}, gauges: []gauge{pins, locks, walRecords, walBytes, descents, splits},
		knobs: []string{"tamsim.index_insert", "tamsim.batch_rows"},
		setup: "CREATE TABLE plants (name char(480) PRIMARY KEY);\nINSERT INTO plants VALUES\n" +
			"  ('alder'), ('ash'), ('beech'), ('birch'), ('cedar'), ('elm'), ('fir'),\n" +
			"  ('hazel'), ('holly'), ('larch'), ('maple'), ('pine'), ('rowan'), ('yew');\n" +
			"CREATE TABLE seeds (name char(480));\nINSERT INTO seeds VALUES ('oak'), ('fern'), ('moss'), ('ivy');",
		script: "INSERT INTO plants SELECT * FROM seeds;",
	}, {
		name: "partitions", title: "Partitions",
		question: "What happens to a batch when the rows go to many partitions?",
		opening: "A partitioned table is several tables, and each row is routed to one of them. A page belongs to one table, so each partition needs a buffer of its own. " +
			"Here twelve rows take turns among three partitions, and a batch is four rows in place of the usual thousand. Watch how full each buffer gets.",
		answer: "It falls apart. PostgreSQL's COPY counts rows over all partitions and then flushes every buffer, so each flush has only its share of the batch. " +
			"The more partitions take rows, the nearer that comes to single insert, with a lock and a record for each row. " +
			"If each partition has the limit to itself, its batches stay whole. The price is memory, since every buffer may be nearly full at once.",
		designs:  [2]string{"pg18", "pg18+tamsim.partition_flush=each"},
		about:    [2]string{"All partitions share one limit, and are flushed together.", "Each partition is flushed when its own buffer is full."},
		settings: []string{"tamsim.batch_rows=4"},
		views:    []view{slotView, logView}, gauges: []gauge{pins, locks, walRecords, walBytes, flushes},
		knobs: []string{"tamsim.partition_flush", "tamsim.batch_rows", "tamsim.partition_buffers"},
		setup: "CREATE TABLE plants (kind text, name text) PARTITION BY LIST (kind);\n" +
			"CREATE TABLE trees PARTITION OF plants FOR VALUES IN ('tree');\n" +
			"CREATE TABLE herbs PARTITION OF plants FOR VALUES IN ('herb');\n" +
			"CREATE TABLE vines PARTITION OF plants FOR VALUES IN ('vine');",
		script: "COPY plants FROM STDIN (FORMAT csv);\n" +
			"tree,oak\nherb,mint\nvine,ivy\ntree,elm\nherb,sage\nvine,hop\ntree,ash\nherb,dill\nvine,pea\ntree,fir\nherb,rue\nvine,grape\n" + `\.`,
	}, {
		name: "checkpoint", title: "Checkpoint",
		question: "Why does the first write after a checkpoint cost so much WAL?",
		opening: "A checkpoint writes every dirty page to its file, so that recovery need not read the log from before it. " +
			"Here one small row goes to a page before a checkpoint, and two more after it. Watch the size of their three records.",
		answer: "A disk does not write 8 KB at once, so a crash can leave a page half old and half new, and a record that adds one row cannot repair that. " +
			"So the first change to a page after a checkpoint logs an image of the whole page, from which recovery starts afresh. Later changes are small again. " +
			"Without full_page_writes the log is shorter, and a torn page is lost.",
		designs: [2]string{"pg18", "pg18+full_page_writes=off"},
		about:   [2]string{"PostgreSQL's default guards against torn pages.", "This one trusts the disk to write a page whole."},
		views:   []view{bytesView, logView}, gauges: []gauge{pins, locks, walRecords, walBytes, walImages},
		knobs: []string{"full_page_writes"},
		setup: "CREATE TABLE plants (id int, name text);\nINSERT INTO plants\n  SELECT g, 'seedling ' || g FROM generate_series(1, 60) g;",
		script: "INSERT INTO plants VALUES (61, 'fern');\nCHECKPOINT;\n" +
			"INSERT INTO plants VALUES (62, 'moss');\nINSERT INTO plants VALUES (63, 'ivy');",
	}, {
		name: "crash", title: "Crash",
		question: "The pages were never written. How do the rows survive a crash?",
		opening: "A commit waits for the log to reach the disk, but not for the table's pages. Here three rows are committed, two more are not, " +
			"and then the power fails. Watch what is in memory and what is on disk.",
		answer: "The commit flushed the log, and the log describes every change. Recovery reads it from the last checkpoint and repeats each record, which builds the page again. " +
			"The open transaction's records were still in memory, and are lost with it. Had they reached the disk they would be repeated too, " +
			"but without a COMMIT record nobody would see their rows.",
		designs: [2]string{"pg18", "v25"},
		about:   [2]string{"A record for each row, so recovery repeats them one by one.", "A record for each page, so recovery repeats a batch at once."},
		views:   []view{crashView, bytesView, logView}, gauges: []gauge{pins, locks, walRecords, walBytes, replays},
		knobs: []string{"tamsim.batch_rows", "full_page_writes"},
		setup: "CREATE TABLE seeds (id int, name text);\nINSERT INTO seeds VALUES\n  " + plants + ";\nCREATE TABLE plants (LIKE seeds);\nCHECKPOINT;",
		script: "INSERT INTO plants SELECT * FROM seeds WHERE id <= 3;\nBEGIN;\n" +
			"INSERT INTO plants SELECT * FROM seeds WHERE id > 3;",
		crash: true, afterCrash: "SELECT count(*) FROM plants;",
	}}
}

// wideColumns returns a select list of n columns.
func wideColumns(n int) string {
	columns := make([]string, n)
	for i := range columns {
		columns[i] = fmt.Sprintf("g + %d AS c%d", i, i+1)
	}
	return strings.Join(columns, ", ")
}

// yours is the plan for the reader's own statements.
func yours() plan {
	return plan{
		name: "yours", title: "Your statements", question: "What do your statements do?",
		opening: "These statements ran twice, each time on an empty database. The two runs are kept in step by row.",
		answer:  "This is the work that each design did, from the first statement to the last.",
		designs: [2]string{"pg18", "v25"}, gauges: []gauge{pins, locks, walRecords, walBytes, formed, deformed},
		knobs:  []string{"tamsim.batch_rows", "tamsim.insert_buffer", "tamsim.index_insert", "default_table_access_method"},
		script: "CREATE TABLE plants (id int PRIMARY KEY, name text);\nINSERT INTO plants VALUES\n  " + plants + ";",
	}
}

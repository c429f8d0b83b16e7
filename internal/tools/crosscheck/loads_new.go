package crosscheck

import "fmt"

// newStorageLoads fill files that are new in their transaction, which under
// wal_level = minimal get no records until the commit.
func (g generator) newStorageLoads() []Load {
	notes := func(rows, longest int) string { return g.rows(rows, func() string { return g.note(longest) }) }
	// With the free space map's 3, these come to one page less than wal_skip_threshold, and to just that.
	fill := func(table string, pages int) string {
		return fmt.Sprintf("CREATE TABLE %s (id int4, body text);\nINSERT INTO %[1]s SELECT g, repeat('x', 1900) FROM generate_series(1, %d) g;\n", table, 4*pages)
	}
	return []Load{
		{"new in their transaction", "BEGIN;\nCREATE TABLE small (id int4 PRIMARY KEY, body text, n serial);\nCOPY small (id, body) FROM STDIN;\n" + notes(3000, 300) +
			"CHECKPOINT;\nINSERT INTO small VALUES (-1, 'after a checkpoint');\n" + fill("below", 252) + fill("at", 253) +
			"CREATE TABLE long (id int4, body text);\nCOPY long FROM STDIN;\n" + notes(50, 9000) + "COMMIT;\n" +
			"INSERT INTO small VALUES (-2, 'logged');\nINSERT INTO below VALUES (0, 'logged');\nINSERT INTO at VALUES (0, 'logged');\n" +
			"BEGIN;\nCREATE INDEX skipped ON at (id);\nINSERT INTO at VALUES (-1, 'logged, but not its key');\nCOMMIT;\n" +
			"BEGIN;\nTRUNCATE long;\nROLLBACK;\nINSERT INTO long VALUES (0, 'logged');\n"},
		{"new partitions", "CREATE TABLE parent (id int4 PRIMARY KEY, body text) PARTITION BY RANGE (id);\n" +
			"CREATE TABLE old PARTITION OF parent FOR VALUES FROM (0) TO (1000);\nBEGIN;\nCREATE TABLE young PARTITION OF parent FOR VALUES FROM (1000) TO (MAXVALUE);\n" +
			"COPY parent FROM STDIN;\n" + notes(2000, 100) + "COMMIT;\nBEGIN;\nTRUNCATE parent;\nCOPY parent FROM STDIN;\n" + notes(2500, 100) + "COMMIT;\n"},
	}
}

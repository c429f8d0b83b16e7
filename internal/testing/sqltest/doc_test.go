// Package sqltest holds tamsim's answers to SQL against PostgreSQL's. It has
// only tests.
//
// Each file in testdata is a transcript: queries, on lines that start with "> ",
// and what PostgreSQL 18 sent back for each, down to column types, notices,
// error positions and the transaction status. tamsim must give the same
// transcript, and so must the real server when there is one. To add a case, add
// its query and run the tests with -update, which asks the real server.
//
// Other tests make up expressions, DDL on partitioned tables, and loads with triggers at
// random, and ask both.
//
// PostgreSQL's counterpart is pg_regress.
package sqltest

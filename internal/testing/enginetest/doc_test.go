// Package enginetest tests the layers together, through the API that a program
// uses: opening a directory, sessions, designs, COPY, indexes, partitions and
// sequences. It has only tests.
//
// What PostgreSQL can answer belongs in sqltest or copytest. Here is what it
// cannot: counters, tamsim's settings, extensions, and several sessions at once.
package enginetest

// Package ddl runs the statements that change what relations there are: CREATE,
// ALTER, DROP, TRUNCATE and REFRESH.
//
// DDL must roll back like any other statement, though files do not. So it locks
// the relation, clones its definition, changes the clone, and puts that in the
// transaction's draft of the catalog. If the contents change too, the clone gets
// new storage (storage.go), and the old stays as it is until the commit.
//
// # Invariant
//
// No definition that a statement has used, and no storage that is committed, is
// ever changed in place. To undo DDL is to forget the draft.
//
// # In PostgreSQL
//
// tablecmds.c, indexcmds.c, createas.c, matview.c and dependency.c.
package ddl

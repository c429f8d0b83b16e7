// Package wire serves a database over PostgreSQL's protocol, so that psql,
// pgbench and drivers run against tamsim with only the connection changed.
//
// After the startup packet, every message is a type byte, a 4-byte length and a
// body. A simple query is one exchange:
//
//	client  Query
//	server  RowDescription, DataRow…       ─┐ for each statement,
//	        CommandComplete                ─┘ until an ErrorResponse
//	        ReadyForQuery, with the transaction status
//
// An extended query takes that apart, so that a statement can be parsed once and
// given its values apart from its text:
//
//	client  Parse     text, parameter types → a prepared statement
//	        Bind      statement, values     → a portal
//	        Describe  either                → its types
//	        Execute   portal, row limit     → rows
//	        Sync      commits, unless in a block, and gets ReadyForQuery
//
// A client need not wait between these, and may send thousands before one Sync:
// a pipeline. After an error, all up to the Sync is dropped. The statements and
// portals themselves belong to the session, in package session.
//
// COPY puts a stream of CopyData messages, in either direction, in place of the
// rows. A cancel request comes on a connection of its own, with the key that the
// session was given at startup.
//
// The invariant is that a client cannot keep a statement's locks by going quiet.
// Every read and write ends with the statement's context, and loses no byte by
// it. A connection's session is closed, and so rolled back, however the connection
// ends. To notice an end in the middle of a long statement, a second goroutine
// looks at the socket five times a second.
//
// There is no authentication: the socket's permissions admit only its owner.
//
// PostgreSQL's counterparts are the postmaster's accept loop, PostgresMain and
// pqcomm.c.
package wire

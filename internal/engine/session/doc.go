// Package session is one client's conversation with the database.
//
// A client sends text, or prepares a statement, binds it to a portal and executes
// that. The session decides where each transaction begins and ends, and hands each
// statement to package exec or ddl. It answers SET, SHOW and EXPLAIN itself.
//
//	        BEGIN                  an error
//	Idle ─────────▶ InTransaction ─────────▶ Failed
//	  ▲                   │                    │
//	  └───────────────────┴─ COMMIT, ROLLBACK ─┘
//
// # Invariant
//
// A session does one thing at a time, and any error aborts its transaction at
// once. A block that has failed therefore holds no locks while it awaits ROLLBACK.
//
// # In PostgreSQL
//
// postgres.c, pquery.c, utility.c, and the transaction blocks of xact.c.
package session

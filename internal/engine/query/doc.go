// Package query turns a SELECT, a VALUES list or an expression into rows.
//
// Binding walks the syntax tree once. It resolves names, picks operators and
// casts by PostgreSQL's rules, computes whatever is constant, and leaves a tree
// of closures. A [Plan] runs them under a short pipeline of iterators:
//
//	scan or series --> filter --> aggregate --> limit --> project
//
// A stage with nothing to do is left out. Above all, when the select list is
// the source's columns in order there is no projection, and the scan's own slot
// comes out with its tuple not taken apart. That is what lets an insert buffer
// copy bytes where another design deforms and forms each row again.
//
// A row, and every byte it points to, is valid until the next one is asked for.
// Values computed for it live in an arena that is then reset, so a row costs no
// allocation.
//
// PostgreSQL's counterparts are parse_expr.c, parse_coerce.c and execExpr.c,
// and the SeqScan, FunctionScan, ValuesScan, Agg and Limit nodes.
package query

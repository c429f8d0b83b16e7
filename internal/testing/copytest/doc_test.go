// Package copytest checks COPY from end to end, through SQL. It has only tests.
//
// The recorded cases of testdata/copy-cases.jsonl need nothing but Go. The
// differential test needs a server: it invents tables, options and inputs, and
// requires the same rows, errors and notices from both sides. A failure names
// its seed, and TAMSIM_SEEDS=first-last chooses the seeds to run.
package copytest

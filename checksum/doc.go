// Package checksum detects bytes that storage has changed or misplaced.
//
// A data page carries 16 bits at offset 8, set just before the page is written
// and verified when it is read. A hash that takes one word after another must
// wait for each multiplication before it starts the next. So the page is read
// as 64 rows of 32 words, and each column is hashed on its own:
//
//	         lane 0  lane 1  lane 2       lane 31
//	seeds    s0      s1      s2      ...  s31
//	row 0    w0      w1      w2      ...  w31      x = sum ^ word
//	row 1    w32     w33     w34     ...  w63      sum = x*16777619 ^ x>>17
//	...
//	2 rows   0       0       0       ...  0        so the last words spread too
//
// The 32 sums fit in four AVX2 or eight NEON registers. They are folded with
// exclusive or, together with the block number, so that a good page in the
// wrong place fails too. The result is reduced to 1..65535.
//
// WAL records and the control file carry a CRC-32C instead, which most CPUs
// compute with an instruction.
//
// PostgreSQL's counterparts are storage/checksum_impl.h and port/pg_crc32c.h.
package checksum

// Package numeric is PostgreSQL's exact decimal type.
//
// A number is a row of digits in base 10,000, aligned on the decimal point. Its
// weight is the power of 10,000 of the first digit, and its scale is how many
// decimals it prints. So 12345.60 is the digits 1, 2345, 6000, with weight 1
// and scale 2. The invariant is that neither the first digit nor the last is
// zero: equal numbers have equal digits, whatever their scales.
//
// The stored form is little-endian 16-bit words: a header, then the digits.
//
//	short    1 0 sign scale:6 weight:7    whenever they fit
//	long     0 sign scale:14, weight:16
//	special  0xC000 NaN, 0xD000 Infinity, 0xF000 -Infinity
//
// Input, output, comparison and arithmetic work on these digits, as one does on
// paper, or on one machine word if they fit in it. They do not allocate for numbers
// of ordinary length. Division by a long number and remainders are left to math/big.
//
// PostgreSQL's counterpart is numeric.c.
package numeric

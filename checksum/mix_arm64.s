//go:build !purego

#include "textflag.h"

// V0 to V7 hold the 32 sums, V16 to V23 a row of the page, V31 the prime.

// MUL Vn.4S, Vn.4S, V31.4S, which Go's assembler does not know.
#define TIMES_PRIME(n) WORD $(0x4EBF9C00 | (n<<5) | n)

// sum = sum*prime ^ sum>>17, where sum is register number n.
#define STIR(n, sum, spare) \
	VUSHR $17, sum.S4, spare.S4 \
	TIMES_PRIME(n)              \
	VEOR  spare.B16, sum.B16, sum.B16

#define STIR_ALL \
	STIR(0, V0, V16) \
	STIR(1, V1, V17) \
	STIR(2, V2, V18) \
	STIR(3, V3, V19) \
	STIR(4, V4, V20) \
	STIR(5, V5, V21) \
	STIR(6, V6, V22) \
	STIR(7, V7, V23)

#define XOR(from, into) VEOR from.B16, into.B16, into.B16

// func mixNEON(sums *[32]uint32, page *[8192]byte) uint32
TEXT ·mixNEON(SB), NOSPLIT, $0-20
	MOVD   sums+0(FP), R0
	MOVD   page+8(FP), R1
	VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	MOVD   $16777619, R2
	VDUP   R2, V31.S4
	MOVD   $64, R2

row:
	VLD1.P 64(R1), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1.P 64(R1), [V20.S4, V21.S4, V22.S4, V23.S4]
	XOR(V16, V0)
	XOR(V17, V1)
	XOR(V18, V2)
	XOR(V19, V3)
	XOR(V20, V4)
	XOR(V21, V5)
	XOR(V22, V6)
	XOR(V23, V7)
	STIR_ALL
	SUBS   $1, R2
	BNE    row

	// Two rows of zeros
	STIR_ALL
	STIR_ALL

	// Fold the lanes
	XOR(V1, V0)
	XOR(V3, V2)
	XOR(V5, V4)
	XOR(V7, V6)
	XOR(V2, V0)
	XOR(V6, V4)
	XOR(V4, V0)
	VMOV V0.D[0], R0
	VMOV V0.D[1], R1
	EOR  R1, R0
	EOR  R0>>32, R0
	MOVW R0, ret+16(FP)
	RET

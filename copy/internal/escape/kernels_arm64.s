//go:build !purego

#include "textflag.h"

// All four kernels keep the same things in the same registers:
//
//	R0 out    R1 value    R2 bytes left    R3 the set
//	V0 the vector in hand    V1 0xFF at each of its specials
//	V20 set.nibbles    V21 set.shift    V22 set.prefix
//	V23 1<<h for the high nibbles of ASCII    V24 0x0F    V25 1<<(i%8)

#define LOAD_SET \
	VLD1  (R3), [V20.B16, V21.B16]; \
	MOVBU 32(R3), R8;               \
	VDUP  R8, V22.B16;              \
	MOVD  $0x8040201008040201, R4;  \
	VDUP  R4, V25.D2;               \
	FMOVD R4, F23;                  \
	VMOVI $15, V24.B16

#define CLASSIFY \
	VAND   V24.B16, V0.B16, V1.B16;   \
	VUSHR  $4, V0.B16, V2.B16;        \
	VTBL   V1.B16, [V20.B16], V1.B16; \
	VTBL   V2.B16, [V23.B16], V2.B16; \
	VCMTST V1.B16, V2.B16, V1.B16

// MASK gathers V1 into one bit a byte in R4. NEON has no instruction for it:
// give each byte its bit's weight, and add neighbours three times.
#define MASK \
	VAND  V25.B16, V1.B16, V1.B16; \
	VADDP V1.B16, V1.B16, V1.B16;  \
	VADDP V1.B16, V1.B16, V1.B16;  \
	VADDP V1.B16, V1.B16, V1.B16;  \
	VMOV  V1.H[0], R4

// FIRST turns the mask in R4 into the position of its lowest bit.
#define FIRST \
	RBIT R4, R4; \
	CLZ  R4, R4

// SPELL turns the control characters of V0 into their letters, in V3.
#define SPELL \
	VTBL V0.B16, [V21.B16], V3.B16; \
	VADD V0.B16, V3.B16, V3.B16

// LOAD_TAIL loads the last R2 < 16 bytes and classifies them. Near the end of
// a page it loads the vector that ends with them, and realigns it on the stack.
#define LOAD_TAIL \
	ADD   R2, R1, R5;      \
	SUB   $1, R5, R6;      \
	AND   $4095, R6;       \
	MOVD  R1, R7;          \
	CMP   $4080, R6;       \
	BLO   5(PC);           \
	FMOVQ -16(R5), F0;     \
	FMOVQ F0, 16(RSP);     \
	ADD   $32, RSP, R7;    \
	SUB   R2, R7;          \
	VLD1  (R7), [V0.B16];  \
	CLASSIFY;              \
	MASK;                  \
	MOVD  $-1, R5;         \
	LSL   R2, R5;          \
	BIC   R5, R4

// SPREAD writes V0 with a prefix before each byte in the mask R4, and leaves
// in R5 the number of prefixes.
#define SPREAD \
	SPELL;                           \
	VZIP1 V22.D2, V3.D2, V4.D2;      \
	VZIP2 V22.D2, V3.D2, V5.D2;      \
	AND   $255, R4, R5;              \
	LSR   $8, R4, R6;                \
	ADD   R5<<4, R9, R5;             \
	ADD   R6<<4, R9, R6;             \
	VLD1  (R5), [V6.B16];            \
	VLD1  (R6), [V7.B16];            \
	VTBL  V6.B16, [V4.B16], V4.B16;  \
	VTBL  V7.B16, [V5.B16], V5.B16;  \
	FMOVD R4, F6;                    \
	VCNT  V6.B8, V6.B8;              \
	VMOV  V6.B[0], R5;               \
	VMOV  V6.B[1], R6;               \
	ADD   R5, R0, R7;                \
	FMOVQ F4, (R0);                  \
	FMOVQ F5, 8(R7);                 \
	ADD   R6, R5

// func spreadVector(out, value []byte, s *set) int
TEXT ·spreadVector(SB), NOSPLIT, $48-64
	MOVD out_base+0(FP), R0
	MOVD value_base+24(FP), R1
	MOVD value_len+32(FP), R2
	MOVD s+48(FP), R3
	MOVD $·spread(SB), R9
	LOAD_SET

loop:
	CMP    $16, R2
	BLO    tail
	VLD1.P 16(R1), [V0.B16]
	SUB    $16, R2
	CLASSIFY
	MASK
	CBNZ   R4, specials
	VST1.P [V0.B16], 16(R0)
	B      loop

specials:
	SPREAD
	ADD $16, R0
	ADD R5, R0
	B   loop

tail:
	CBZ R2, done
	LOAD_TAIL
	SPREAD
	ADD R2, R0
	ADD R5, R0

done:
	MOVD out_base+0(FP), R1
	SUB  R1, R0
	MOVD R0, ret+56(FP)
	RET

// func copyCleanVector(out, value []byte, s *set) int
TEXT ·copyCleanVector(SB), NOSPLIT, $48-64
	MOVD out_base+0(FP), R0
	MOVD value_base+24(FP), R1
	MOVD value_len+32(FP), R2
	MOVD s+48(FP), R3
	LOAD_SET

loop:
	CMP    $16, R2
	BLO    tail
	VLD1   (R1), [V0.B16]
	VST1.P [V0.B16], 16(R0)
	CLASSIFY
	MASK
	CBNZ   R4, found
	ADD    $16, R1
	SUB    $16, R2
	B      loop

tail:
	CBZ  R2, done
	LOAD_TAIL
	VST1 [V0.B16], (R0)
	CBNZ R4, found
	ADD  R2, R1
	B    done

found:
	FIRST
	ADD R4, R1

done:
	MOVD value_base+24(FP), R0
	SUB  R0, R1
	MOVD R1, ret+56(FP)
	RET

// func skipEscapeVector(out, value []byte, s *set) (read, written int)
TEXT ·skipEscapeVector(SB), NOSPLIT, $0-72
	MOVD out_base+0(FP), R0
	MOVD value_base+24(FP), R1
	MOVD value_len+32(FP), R2
	MOVD s+48(FP), R3
	LOAD_SET
	ADD  $(33+256), R3, R9 // set.spelling

loop:
	CMP  $16, R2
	BLO  done
	VLD1 (R1), [V0.B16]
	VST1 [V0.B16], (R0)
	CLASSIFY
	MASK
	CBNZ R4, special
	ADD  $16, R0
	ADD  $16, R1
	SUB  $16, R2
	B    loop

special:
	FIRST
	MOVBU  (R1)(R4), R5
	MOVBU  (R9)(R5), R5
	ADD    R4, R0
	MOVB.P R8, 1(R0)
	MOVB.P R5, 1(R0)
	ADD    $1, R4
	ADD    R4, R1
	SUB    R4, R2
	B      loop

done:
	MOVD value_base+24(FP), R2
	SUB  R2, R1
	MOVD R1, read+56(FP)
	MOVD out_base+0(FP), R2
	SUB  R2, R0
	MOVD R0, written+64(FP)
	RET

// func skipFindVector(value []byte, s *set) int
TEXT ·skipFindVector(SB), NOSPLIT, $0-40
	MOVD value_base+0(FP), R1
	MOVD value_len+8(FP), R2
	MOVD s+24(FP), R3
	LOAD_SET

loop:
	CMP  $16, R2
	BLO  done
	VLD1 (R1), [V0.B16]
	CLASSIFY
	MASK
	CBNZ R4, found
	ADD  $16, R1
	SUB  $16, R2
	B    loop

found:
	FIRST
	ADD R4, R1

done:
	MOVD value_base+0(FP), R0
	SUB  R0, R1
	MOVD R1, ret+32(FP)
	RET

#include "go_asm.h"
#include "textflag.h"

// The three functions differ in the number of vectors in a row of C. Each defines LOAD_B, MULTIPLY, ADD_OLD and STORE
// for that number, and includes the body that they share.

#define EACH_ROW(DO) \
	DO(R8, Z0, Z1, Z2)     \
	DO(R9, Z3, Z4, Z5)     \
	DO(R10, Z6, Z7, Z8)    \
	DO(R11, Z9, Z10, Z11)  \
	DO(R12, Z12, Z13, Z14) \
	DO(R13, Z15, Z16, Z17) \
	DO(R14, Z18, Z19, Z20) \
	DO(R15, Z21, Z22, Z23)

#define FIND_ROW(entry, row) \
	MOVLQSX entry(AX), row \
	LEAQ    (BX)(row*4), row

#define CLEAR(row, sum0, sum1, sum2) \
	VPXORD sum0, sum0, sum0 \
	VPXORD sum1, sum1, sum1 \
	VPXORD sum2, sum2, sum2

// STEP adds the products of one number of the depth, and counts it off.
#define STEP(MULTIPLY_ROW) \
	LOAD_B                        \
	PREFETCHT1 (SI)(DX*1)         \
	EACH_ROW(MULTIPLY_ROW)        \
	ADDQ       Panel_Step(DI), AX \
	ADDQ       BX, SI             \
	DECQ       CX

#define MULTIPLY_FLOATS(row, sum0, sum1, sum2) MULTIPLY(VFMADD231PS, row, sum0, sum1, sum2)
#define MULTIPLY_PAIRS(row, sum0, sum1, sum2) MULTIPLY(VPDPWSSD, row, sum0, sum1, sum2)

#define TO_FLOATS(row, sum0, sum1, sum2) \
	VCVTDQ2PS sum0, sum0 \
	VCVTDQ2PS sum1, sum1 \
	VCVTDQ2PS sum2, sum2

#define ADD_OLD_ROW(row, sum0, sum1, sum2) \
	ADD_OLD(sum0, sum1, sum2) \
	ADDQ BX, SI               \
	DECQ CX                   \
	JZ   store

#define STORE_ROW(row, sum0, sum1, sum2) \
	STORE(sum0, sum1, sum2) \
	ADDQ BX, SI             \
	DECQ CX                 \
	JZ   done

#define LOAD_B \
	VMOVUPS   (SI), Z24   \
	VMOVUPS   64(SI), Z25 \
	VMOVUPS.Z 128(SI), K1, Z26

#define MULTIPLY(ADD_PRODUCT, row, sum0, sum1, sum2) \
	VBROADCASTSS (row)(AX*4), Z27 \
	ADD_PRODUCT  Z24, Z27, sum0   \
	ADD_PRODUCT  Z25, Z27, sum1   \
	ADD_PRODUCT  Z26, Z27, sum2

#define ADD_OLD(sum0, sum1, sum2) \
	VADDPS (SI), sum0, sum0   \
	VADDPS 64(SI), sum1, sum1 \
	VADDPS 128(SI), sum2, K1, sum2

#define STORE(sum0, sum1, sum2) \
	VMOVUPS sum0, (SI)   \
	VMOVUPS sum1, 64(SI) \
	VMOVUPS sum2, K1, 128(SI)

// func multiply48(p *Panel, mask uint16)
TEXT ·multiply48(SB), NOSPLIT, $32-10
	MOVQ  p+0(FP), DI
	KMOVW mask+8(FP), K1
#include "panel_amd64.h"
	RET

#undef LOAD_B
#undef MULTIPLY
#undef ADD_OLD
#undef STORE

#define LOAD_B \
	VMOVUPS   (SI), Z24 \
	VMOVUPS.Z 64(SI), K1, Z25

#define MULTIPLY(ADD_PRODUCT, row, sum0, sum1, sum2) \
	VBROADCASTSS (row)(AX*4), Z27 \
	ADD_PRODUCT  Z24, Z27, sum0   \
	ADD_PRODUCT  Z25, Z27, sum1

#define ADD_OLD(sum0, sum1, sum2) \
	VADDPS (SI), sum0, sum0 \
	VADDPS 64(SI), sum1, K1, sum1

#define STORE(sum0, sum1, sum2) \
	VMOVUPS sum0, (SI) \
	VMOVUPS sum1, K1, 64(SI)

// func multiply32(p *Panel, mask uint16)
TEXT ·multiply32(SB), NOSPLIT, $32-10
	MOVQ  p+0(FP), DI
	KMOVW mask+8(FP), K1
#include "panel_amd64.h"
	RET

#undef LOAD_B
#undef MULTIPLY
#undef ADD_OLD
#undef STORE

#define LOAD_B VMOVUPS.Z (SI), K1, Z24

#define MULTIPLY(ADD_PRODUCT, row, sum0, sum1, sum2) \
	VBROADCASTSS (row)(AX*4), Z27 \
	ADD_PRODUCT  Z24, Z27, sum0

#define ADD_OLD(sum0, sum1, sum2) VADDPS (SI), sum0, K1, sum0
#define STORE(sum0, sum1, sum2) VMOVUPS sum0, K1, (SI)

// func multiply16(p *Panel, mask uint16)
TEXT ·multiply16(SB), NOSPLIT, $32-10
	MOVQ  p+0(FP), DI
	KMOVW mask+8(FP), K1
#include "panel_amd64.h"
	RET

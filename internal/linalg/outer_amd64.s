#include "textflag.h"

// ROW adds one number of x, times the three vectors of y in Z24 to Z26, to three sums.
#define ROW(offset, sum0, sum1, sum2) \
	VBROADCASTSD offset(SI), Z27   \
	VFMADD231PD  Z24, Z27, sum0    \
	VFMADD231PD  Z25, Z27, sum1    \
	VFMADD231PD  Z26, Z27, sum2

#define CLEAR(sum0, sum1, sum2) \
	VPXORQ sum0, sum0, sum0 \
	VPXORQ sum1, sum1, sum1 \
	VPXORQ sum2, sum2, sum2

#define STORE(offset, sum0, sum1, sum2) \
	VMOVUPD sum0, offset(DX)       \
	VMOVUPD sum1, (offset+64)(DX)  \
	VMOVUPD sum2, (offset+128)(DX)

// func outerProductsAVX512(product *[height][strip]float64, x, y *float64, rows int)
TEXT ·outerProductsAVX512(SB), NOSPLIT, $0-32
	MOVQ product+0(FP), DX
	MOVQ x+8(FP), SI
	MOVQ y+16(FP), DI
	MOVQ rows+24(FP), CX
	CLEAR(Z0, Z1, Z2)
	CLEAR(Z3, Z4, Z5)
	CLEAR(Z6, Z7, Z8)
	CLEAR(Z9, Z10, Z11)
	CLEAR(Z12, Z13, Z14)
	CLEAR(Z15, Z16, Z17)
	CLEAR(Z18, Z19, Z20)
	CLEAR(Z21, Z22, Z23)

next:
	VMOVUPD (DI), Z24
	VMOVUPD 64(DI), Z25
	VMOVUPD 128(DI), Z26
	ROW(0, Z0, Z1, Z2)
	ROW(8, Z3, Z4, Z5)
	ROW(16, Z6, Z7, Z8)
	ROW(24, Z9, Z10, Z11)
	ROW(32, Z12, Z13, Z14)
	ROW(40, Z15, Z16, Z17)
	ROW(48, Z18, Z19, Z20)
	ROW(56, Z21, Z22, Z23)

	// A row of a strip has 192 bytes.
	ADDQ $192, SI
	ADDQ $192, DI
	DECQ CX
	JNZ  next

	STORE(0, Z0, Z1, Z2)
	STORE(192, Z3, Z4, Z5)
	STORE(384, Z6, Z7, Z8)
	STORE(576, Z9, Z10, Z11)
	STORE(768, Z12, Z13, Z14)
	STORE(960, Z15, Z16, Z17)
	STORE(1152, Z18, Z19, Z20)
	STORE(1344, Z21, Z22, Z23)
	VZEROUPPER
	RET

// func prefetchRows(first *float64, stride int)
TEXT ·prefetchRows(SB), NOSPLIT, $0-16
	MOVQ first+0(FP), SI
	MOVQ stride+8(FP), BX
	MOVQ $8, CX

row:
	PREFETCHT1 (SI)
	PREFETCHT1 64(SI)
	PREFETCHT1 128(SI)
	LEAQ       (SI)(BX*8), SI
	DECQ       CX
	JNZ        row
	RET

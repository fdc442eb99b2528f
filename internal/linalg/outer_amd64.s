#include "textflag.h"

// ROW adds one number of x, times the three vectors of y in Z12 to Z14, to three sums.
#define ROW(offset, sum0, sum1, sum2) \
	VBROADCASTSD offset(SI), Z16   \
	VFMADD231PD  Z12, Z16, sum0    \
	VFMADD231PD  Z13, Z16, sum1    \
	VFMADD231PD  Z14, Z16, sum2

#define CLEAR(sum0, sum1, sum2) \
	VPXORQ sum0, sum0, sum0 \
	VPXORQ sum1, sum1, sum1 \
	VPXORQ sum2, sum2, sum2

#define STORE(offset, sum0, sum1, sum2) \
	VMOVUPD sum0, offset(DX)       \
	VMOVUPD sum1, (offset+64)(DX)  \
	VMOVUPD sum2, (offset+128)(DX)

// func outerProductsAVX512(product *[tile][strip]float64, x, y *float64, rows int)
TEXT ·outerProductsAVX512(SB), NOSPLIT, $0-32
	MOVQ product+0(FP), DX
	MOVQ x+8(FP), SI
	MOVQ y+16(FP), DI
	MOVQ rows+24(FP), CX
	CLEAR(Z0, Z1, Z2)
	CLEAR(Z3, Z4, Z5)
	CLEAR(Z6, Z7, Z8)
	CLEAR(Z9, Z10, Z11)

next:
	VMOVUPD (DI), Z12
	VMOVUPD 64(DI), Z13
	VMOVUPD 128(DI), Z14
	ROW(0, Z0, Z1, Z2)
	ROW(8, Z3, Z4, Z5)
	ROW(16, Z6, Z7, Z8)
	ROW(24, Z9, Z10, Z11)

	// A row of a strip has 192 bytes.
	ADDQ $192, SI
	ADDQ $192, DI
	DECQ CX
	JNZ  next

	STORE(0, Z0, Z1, Z2)
	STORE(192, Z3, Z4, Z5)
	STORE(384, Z6, Z7, Z8)
	STORE(576, Z9, Z10, Z11)
	VZEROUPPER
	RET

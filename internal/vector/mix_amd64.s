#include "go_asm.h"
#include "textflag.h"

// LOAD reads one vector of an input array, and stops after the last array.
#define LOAD(count, input) \
	VMOVUPS.Z (AX), K1, input \
	CMPQ      R10, $count     \
	JEQ       loaded          \
	LEAQ      (AX)(R9*4), AX

// TERM adds a weight times an input, unless the inputs before it were all.
#define TERM(before, input) \
	CMPQ             R10, $before \
	JEQ              summed       \
	VFMADD231PS.BCST (4*before)(BX), input, Z8

// func mix(m *Mixer, out *float32, to Spacing, in *float32, from Spacing, groups, length int, mask uint16)
TEXT ·mix(SB), NOSPLIT, $0-74
	MOVQ m+0(FP), R11
	MOVQ out+8(FP), DI
	MOVQ to_Array+16(FP), R8
	MOVQ in+32(FP), SI
	MOVQ from_Array+40(FP), R9
	MOVQ groups+56(FP), R12
	MOVQ length+64(FP), R13
	MOVQ Mixer_Inputs(R11), R10

group:
	XORQ   DX, DX     // the position in the arrays
	KXNORW K1, K1, K1

vector:
	LEAQ  16(DX), R15
	CMPQ  R15, R13
	JLE   load
	KMOVW mask+72(FP), K1

load:
	LEAQ (SI)(DX*4), AX
	LOAD(1, Z0)
	LOAD(2, Z1)
	LOAD(3, Z2)
	LOAD(4, Z3)
	LOAD(5, Z4)
	LOAD(6, Z5)
	LOAD(7, Z6)
	VMOVUPS.Z (AX), K1, Z7

loaded:
	LEAQ (DI)(DX*4), AX
	LEAQ Mixer_Weights(R11), BX
	MOVQ Mixer_Outputs(R11), CX

output:
	VMULPS.BCST (BX), Z0, Z8
	TERM(1, Z1)
	TERM(2, Z2)
	TERM(3, Z3)
	TERM(4, Z4)
	TERM(5, Z5)
	TERM(6, Z6)
	TERM(7, Z7)

summed:
	VMOVUPS Z8, K1, (AX)
	LEAQ    (AX)(R8*4), AX
	ADDQ    $(4*const_MostMixed), BX
	DECQ    CX
	JNZ     output

	MOVQ R15, DX
	CMPQ DX, R13
	JLT  vector

	MOVQ to_Group+24(FP), AX
	LEAQ (DI)(AX*4), DI
	MOVQ from_Group+48(FP), AX
	LEAQ (SI)(AX*4), SI
	DECQ R12
	JNZ  group
	VZEROUPPER
	RET

#include "go_asm.h"
#include "textflag.h"

// Rows jump about, which the CPU cannot foresee, but they drift forwards. So what lies this far on is prefetched.
#define AHEAD 16384

// func copyRows(r *Rows, mask uint16)
TEXT ·copyRows(SB), NOSPLIT, $0-10
	MOVQ  r+0(FP), AX
	MOVQ  Rows_To(AX), R8
	MOVQ  Rows_ToStride(AX), R10
	MOVQ  Rows_From(AX), R9
	MOVQ  Rows_FromOrigin(AX), BX
	LEAQ  (R9)(BX*4), R9
	MOVQ  Rows_Starts(AX), R11
	MOVQ  (Rows_Starts+8)(AX), R12
	MOVQ  Rows_FromStep(AX), R13
	MOVQ  Rows_Columns(AX), BX
	KMOVW mask+8(FP), K1
	XORQ  DX, DX

row:
	MOVQ         R8, DI
	MOVLQSX      (R11)(DX*4), SI
	LEAQ         (R9)(SI*4), SI
	MOVQ         BX, CX
	TESTQ        R13, R13
	JNZ          copy
	VBROADCASTSS (SI), Z0

fill:
	SUBQ    $16, CX
	JLE     last
	VMOVUPS Z0, (DI)
	ADDQ    $64, DI
	JMP     fill

whole:
	VMOVUPS (SI), Z0
	VMOVUPS Z0, (DI)
	ADDQ    $64, SI
	ADDQ    $64, DI

copy:
	PREFETCHT1 AHEAD(SI)
	SUBQ       $16, CX
	JGT        whole
	VMOVUPS.Z  (SI), K1, Z0

last:
	VMOVUPS Z0, K1, (DI)
	LEAQ    (R8)(R10*4), R8
	INCQ    DX
	CMPQ    DX, R12
	JLT     row
	VZEROUPPER
	RET

// func widen(out *float32, bytes *uint8, n int)
TEXT ·widen(SB), NOSPLIT, $0-24
	MOVQ out+0(FP), DI
	MOVQ bytes+8(FP), SI
	XORQ AX, AX

next:
	VPMOVZXBD (SI)(AX*1), Z0
	VCVTDQ2PS Z0, Z0
	VMOVUPS   Z0, (DI)(AX*4)
	ADDQ      $16, AX
	CMPQ      AX, n+16(FP)
	JLT       next
	VZEROUPPER
	RET

// func narrow(out *int16, in *float32, n int, scale float32)
TEXT ·narrow(SB), NOSPLIT, $0-28
	MOVQ         out+0(FP), DI
	MOVQ         in+8(FP), SI
	VBROADCASTSS scale+24(FP), Z1
	XORQ         AX, AX

next:
	VMULPS    (SI)(AX*4), Z1, Z0
	VCVTPS2DQ Z0, Z0
	VPMOVSDW  Z0, (DI)(AX*2)
	ADDQ      $16, AX
	CMPQ      AX, n+16(FP)
	JLT       next
	VZEROUPPER
	RET

// func fold(isSum bool, out, in *float32, rows, stride int, mask uint16)
TEXT ·fold(SB), NOSPLIT, $0-42
	MOVBQZX   isSum+0(FP), BX
	MOVQ      in+16(FP), SI
	MOVQ      rows+24(FP), CX
	MOVQ      stride+32(FP), DX
	KMOVW     mask+40(FP), K1
	VMOVUPS.Z (SI), K1, Z0

next:
	DECQ      CX
	JZ        done
	LEAQ      (SI)(DX*4), SI
	VMOVUPS.Z (SI), K1, Z1
	TESTQ     BX, BX
	JZ        maximum
	VADDPS    Z1, Z0, Z0
	JMP       next

maximum:
	VCMPPS $7, Z0, Z0, K2 // the lanes that are not NaN
	VMAXPS Z1, Z0, K2, Z0
	JMP    next

done:
	MOVQ    out+8(FP), DI
	VMOVUPS Z0, K1, (DI)
	VZEROUPPER
	RET

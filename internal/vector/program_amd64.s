#include "go_asm.h"
#include "textflag.h"

// The accumulator is Z0 to Z15, and AX points to the operand. Z30 has zeros and Z31 ones.
#define EACH(DO) \
	DO(Z0, 0)    \
	DO(Z1, 64)   \
	DO(Z2, 128)  \
	DO(Z3, 192)  \
	DO(Z4, 256)  \
	DO(Z5, 320)  \
	DO(Z6, 384)  \
	DO(Z7, 448)  \
	DO(Z8, 512)  \
	DO(Z9, 576)  \
	DO(Z10, 640) \
	DO(Z11, 704) \
	DO(Z12, 768) \
	DO(Z13, 832) \
	DO(Z14, 896) \
	DO(Z15, 960)

// CASE does an operation if the instruction in CX asks for it, and otherwise goes on to the label other.
#define CASE(op, DO, other) \
	CMPQ CX, $op \
	JNE  other   \
	EACH(DO)     \
	JMP  next    \
other:

// The predicates of VCMPPS.
#define IS_EQUAL $0
#define IS_LESS $1
#define IS_LESS_OR_EQUAL $2
#define IS_UNEQUAL $4
#define NEITHER_IS_NAN $7

#define LOAD(a, at) VMOVUPS at(AX), a
#define STORE(a, at) VMOVUPS a, at(AX)
#define MUL(a, at) VMULPS at(AX), a, a
#define ADD(a, at) VADDPS at(AX), a, a
#define SUB(a, at) VSUBPS at(AX), a, a
#define DIV(a, at) VDIVPS at(AX), a, a

// VMAXPS and VMINPS return the operand if either is NaN, so a NaN in the accumulator is masked out.
#define MAX(a, at) VCMPPS NEITHER_IS_NAN, a, a, K1; VMAXPS at(AX), a, K1, a
#define MIN(a, at) VCMPPS NEITHER_IS_NAN, a, a, K1; VMINPS at(AX), a, K1, a

#define EQUAL(a, at) VCMPPS IS_EQUAL, at(AX), a, K1; VMOVAPS.Z Z31, K1, a
#define LESS(a, at) VCMPPS IS_LESS, at(AX), a, K1; VMOVAPS.Z Z31, K1, a
#define LESS_OR_EQUAL(a, at) VCMPPS IS_LESS_OR_EQUAL, at(AX), a, K1; VMOVAPS.Z Z31, K1, a
#define KEEP_IF(a, at) VCMPPS IS_UNEQUAL, at(AX), Z30, K1; VMOVAPS.Z a, K1, a
#define KEEP_UNLESS(a, at) VCMPPS IS_EQUAL, at(AX), Z30, K1; VMOVAPS.Z a, K1, a

#define ABS(a, at) VPSLLD $1, a, a; VPSRLD $1, a, a
#define FLOOR(a, at) VRNDSCALEPS $9, a, a
#define SQRT(a, at) VSQRTPS a, a

// HORNER is one step of a polynomial in x: sum = sum·x + a coefficient.
#define HORNER(x, coefficient, sum) VFMADD213PS.BCST (coefficient)(R8), x, sum

// EXP writes a as n·ln 2 + r, with |r| ≤ ln 2 / 2, and returns 2ⁿ times the Taylor series of eʳ.
// Z28 and Z29 have the limits past which the result is 0 or infinite.
#define EXP(a, at) \
	VMAXPS            a, Z28, a                     \
	VMINPS            a, Z29, a                     \
	VMULPS.BCST       constants_log2E(R8), a, Z16   \
	VRNDSCALEPS       $8, Z16, Z16                  \
	VFNMADD231PS.BCST constants_ln2High(R8), Z16, a \
	VFNMADD231PS.BCST constants_ln2Low(R8), Z16, a  \
	VBROADCASTSS      constants_exp(R8), Z17        \
	HORNER(a, constants_exp+4, Z17)                 \
	HORNER(a, constants_exp+8, Z17)                 \
	HORNER(a, constants_exp+12, Z17)                \
	HORNER(a, constants_exp+16, Z17)                \
	HORNER(a, constants_exp+20, Z17)                \
	VFMADD213PS       Z31, a, Z17                   \
	VFMADD213PS       Z31, a, Z17                   \
	VSCALEFPS         Z16, Z17, a

// LOG writes a as 2ⁿ·m, with m from 0.75 to 1.5, and returns n·ln 2 + 2·artanh(s), where s = (m − 1) / (m + 1).
// The 11 asks VGETMANTPS for that range, and for NaN if a is negative.
#define LOG(a, at) \
	VGETMANTPS       $11, a, Z16            \
	VGETEXPPS        a, a                   \
	VGETEXPPS        Z16, Z17               \
	VSUBPS           Z17, a, a              \
	VADDPS           Z31, Z16, Z17          \
	VSUBPS           Z31, Z16, Z16          \
	VDIVPS           Z17, Z16, Z16          \
	VMULPS           Z16, Z16, Z17          \
	VBROADCASTSS     constants_log(R8), Z18 \
	HORNER(Z17, constants_log+4, Z18)       \
	HORNER(Z17, constants_log+8, Z18)       \
	HORNER(Z17, constants_log+12, Z18)      \
	HORNER(Z17, constants_log+16, Z18)      \
	VMULPS           Z16, Z18, Z18          \
	VFMADD132PS.BCST constants_ln2(R8), Z18, a

// func run(p Program, first, last int, c *constants)
TEXT ·run(SB), NOSPLIT, $0-48
	MOVQ         first+24(FP), DX
	MOVQ         c+40(FP), R8
	VBROADCASTSS constants_least(R8), Z28
	VBROADCASTSS constants_most(R8), Z29
	VPXORD       Z30, Z30, Z30
	VBROADCASTSS constants_one(R8), Z31

block:
	MOVQ p_base+0(FP), SI
	MOVQ p_len+8(FP), BX

instruction:
	MOVQ Instruction_Op(SI), CX
	MOVQ Instruction_Mask(SI), AX
	ANDQ DX, AX
	SHLQ $2, AX
	ADDQ Instruction_Operand(SI), AX
	CASE(const_Load, LOAD, notLoad)
	CASE(const_Store, STORE, notStore)
	CASE(const_Mul, MUL, notMul)
	CASE(const_Add, ADD, notAdd)
	CASE(const_Sub, SUB, notSub)
	CASE(const_Div, DIV, notDiv)
	CASE(const_Max, MAX, notMax)
	CASE(const_Min, MIN, notMin)
	CASE(const_Equal, EQUAL, notEqual)
	CASE(const_Less, LESS, notLess)
	CASE(const_LessOrEqual, LESS_OR_EQUAL, notLessOrEqual)
	CASE(const_KeepIf, KEEP_IF, notKeepIf)
	CASE(const_KeepUnless, KEEP_UNLESS, notKeepUnless)
	CASE(const_Abs, ABS, notAbs)
	CASE(const_Floor, FLOOR, notFloor)
	CASE(const_Sqrt, SQRT, notSqrt)
	CASE(const_Exp, EXP, notExp)
	EACH(LOG)

next:
	ADDQ $Instruction__size, SI
	DECQ BX
	JNZ  instruction

	ADDQ $const_Block, DX
	CMPQ DX, last+32(FP)
	JLT  block
	VZEROUPPER
	RET

// The body of multiply48, multiply32 and multiply16. It works on eight rows of C at a time.
//
//	DI         the Panel
//	K1         the lanes in use in the last vector of a row
//	R8 to R15  the eight rows of A
//	AX         the position in those rows
//	SI, BX     the row of B, and the bytes to the next one
//	DX         the bytes from there to what is prefetched
//	Z0 to Z23  the sums, three vectors to a row

	MOVQ Panel_Rows(DI), AX
	MOVQ AX, rows-8(SP)
	MOVQ (Panel_Rows+8)(DI), AX
	MOVQ AX, rowsLeft-16(SP)
	MOVQ Panel_C(DI), AX
	MOVQ AX, c-24(SP)
	MOVQ Panel_Ahead(DI), DX
	SHLQ $2, DX

block:
	MOVQ rows-8(SP), AX
	MOVQ Panel_A(DI), BX
	MOVQ Panel_Origin(DI), CX
	LEAQ (BX)(CX*4), BX
	FIND_ROW(0, R8)
	FIND_ROW(4, R9)
	FIND_ROW(8, R10)
	FIND_ROW(12, R11)
	FIND_ROW(16, R12)
	FIND_ROW(20, R13)
	FIND_ROW(24, R14)
	FIND_ROW(28, R15)
	EACH_ROW(CLEAR)
	MOVQ Panel_B(DI), SI
	MOVQ Panel_BStride(DI), BX
	SHLQ $2, BX
	XORQ CX, CX

run:
	MOVQ    CX, run-32(SP)
	MOVQ    Panel_Runs(DI), AX
	MOVLQSX (AX)(CX*4), AX
	MOVQ    Panel_RunLength(DI), CX
	CMPB    Panel_Pairs(DI), $0
	JNE     pairs
	PCALIGN $32

floats:
	STEP(MULTIPLY_FLOATS)
	JNZ     floats
	JMP     ran
	PCALIGN $32

pairs:
	STEP(MULTIPLY_PAIRS)
	JNZ pairs

ran:
	MOVQ run-32(SP), CX
	INCQ CX
	CMPQ CX, (Panel_Runs+8)(DI)
	JLT  run

	CMPB Panel_Pairs(DI), $0
	JEQ  summed
	EACH_ROW(TO_FLOATS)

summed:
	// SI now walks down C, BX is its stride, and CX counts the rows that are left.
	MOVQ Panel_CStride(DI), BX
	SHLQ $2, BX
	CMPB Panel_Accumulate(DI), $0
	JEQ  store
	MOVQ c-24(SP), SI
	MOVQ rowsLeft-16(SP), CX
	EACH_ROW(ADD_OLD_ROW)

store:
	MOVQ c-24(SP), SI
	MOVQ rowsLeft-16(SP), CX
	EACH_ROW(STORE_ROW)
	MOVQ SI, c-24(SP)
	MOVQ CX, rowsLeft-16(SP)
	ADDQ $32, rows-8(SP)

	// Each block of rows prefetches another cache line of the next panel's rows.
	ADDQ $64, DX
	JMP  block

done:
	VZEROUPPER

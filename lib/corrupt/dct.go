package corrupt

import "math"

// block is 8×8 values, row by row.
type block = [64]float32

const (
	// midLevel is subtracted from the levels before the DCT.
	midLevel = 128
	// backToLevels restores it, and makes truncation round to the nearest level.
	backToLevels = midLevel + 0.5 + truncationGuard
	// halfEighth makes a coefficient round as in libjpeg, whose integer DCT rounds it to eighths first.
	halfEighth = 1.0 / 16
)

// dctMatrix is the orthonormal matrix of the DCT, and inverseDCTMatrix is its transpose.
var dctMatrix, inverseDCTMatrix = func() (matrix, transposed block) {
	for frequency := range 8 {
		for x := range 8 {
			entry := float32(math.Cos(float64((2*x+1)*frequency)*math.Pi/16) / 2)
			if frequency == 0 {
				entry = math.Sqrt2 / 4
			}
			matrix[8*frequency+x] = entry
			transposed[8*x+frequency] = entry
		}
	}
	return matrix, transposed
}()

// quantiseBlockScalar takes the DCT of a block of levels, whose rows are stride apart. It rounds each coefficient
// to a multiple of its step, and writes back the inverse DCT. The steps are transposed, to suit the vector version.
func quantiseBlockScalar(levels []uint8, stride int, transposedSteps *block) {
	var values block
	for i := range values {
		values[i] = float32(levels[i/8*stride+i%8]) - midLevel
	}
	values = transformBlock(&dctMatrix, &values)
	for i, coefficient := range values {
		step := transposedSteps[i%8*8+i/8]
		rounded := step * float32(int32((abs(coefficient)+halfEighth)/step+0.5))
		if coefficient < 0 {
			rounded = -rounded
		}
		values[i] = rounded
	}
	values = transformBlock(&inverseDCTMatrix, &values)
	for y := range 8 {
		toLevelsScalar(levels[y*stride:][:8], values[8*y:], backToLevels)
	}
}

// transformBlock returns matrix·values·matrixᵀ.
func transformBlock(matrix, values *block) block {
	half := transposedProduct(matrix, values)
	return transposedProduct(matrix, &half)
}

// transposedProduct returns (a·b)ᵀ.
func transposedProduct(a, b *block) (product block) {
	for i := range product {
		row := (*[8]float32)(a[i&7*8:])
		column := (*[7*8 + 1]float32)(b[i>>3:]) // every eighth entry
		product[i] = row[0]*column[0] + row[1]*column[8] + row[2]*column[16] + row[3]*column[24] +
			row[4]*column[32] + row[5]*column[40] + row[6]*column[48] + row[7]*column[56]
	}
	return product
}

//go:build !goexperiment.simd || !amd64

package corrupt

func toFloats(to []float32, from []uint8) { toFloatsScalar(to, from) }

func toLevels(to []uint8, from []float32, offset float32) { toLevelsScalar(to, from, offset) }

func weighColours(to, pixels []uint8, weights colourWeights) { weighColoursScalar(to, pixels, weights) }

func quantiseBlock(levels []uint8, stride int, transposedSteps *block) {
	quantiseBlockScalar(levels, stride, transposedSteps)
}

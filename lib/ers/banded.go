package ers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// This file is the fallback for when the Lanczos method does not converge. That happens on a long, thin
// graph that repeats itself, such as a time series, because its largest singular values lie close together.
//
// For such a graph, M = (I − A)(I − Aᵀ) is a narrow band matrix, which is cheap to factor.
// The smallest eigenvalue of M is 1/λ₁², and its eigenvector is the left singular vector y of P.

const (
	// bandBudget bounds nodes × bandwidth², the cost of one factorisation.
	bandBudget = 3e7
	// shiftBisections locates the smallest eigenvalue to within 2⁻⁴⁴.
	shiftBisections      = 44
	maxInverseIterations = 100
)

// largestPairOfBand is like [pathMatrix.largestPair], but uses inverse iteration from a start vector.
// It returns a nil vector if the band is too wide.
func (p *pathMatrix) largestPairOfBand(known [][]float64, start []float64) (value float64, w []float64) {
	position := p.bandOrder()
	m, narrow := p.bandMatrix(position)
	if !narrow {
		return 0, nil
	}
	cholesky, factored := factorBelowSpectrum(m)
	if !factored {
		return 0, nil
	}
	w = slices.Clone(start)
	y := make([]float64, m.N)
	previous := make([]float64, m.N)
	for range maxInverseIterations {
		// w = Pᵀ·(M − σI)⁻¹·P·w, where the solve is in the band's order.
		copy(previous, w)
		p.multiply(w)
		for node, i := range position {
			y[i] = w[node]
		}
		lapack64.Pbtrs(cholesky, blas64.General{Rows: m.N, Cols: 1, Stride: 1, Data: y})
		for node, i := range position {
			w[node] = y[i]
		}
		p.multiplyTransposed(w)
		orthogonalise(w, known)
		normalise(w)
		if math.Abs(floats.Dot(w, previous)) > 1-vectorTolerance {
			break
		}
	}
	copy(y, w)
	p.multiply(y)
	return floats.Norm(y, 2), w
}

// bandOrder gives each node a position, so that neighbours lie close. The order is that of a
// breadth-first search, as in the method of Cuthill and McKee.
func (p *pathMatrix) bandOrder() []int {
	neighbours := make([][]int32, p.size())
	for node := range p.size() {
		parents, _ := p.edgesInto(node)
		neighbours[node] = append(neighbours[node], parents...)
		for _, parent := range parents {
			neighbours[parent] = append(neighbours[parent], int32(node))
		}
	}
	// The first search ends at a far end of the graph, which is the best start for the second.
	first := breadthFirst(neighbours, 0)
	position := make([]int, p.size())
	for i, node := range breadthFirst(neighbours, first[len(first)-1]) {
		position[node] = i
	}
	return position
}

func breadthFirst(neighbours [][]int32, start int32) []int32 {
	seen := make([]bool, len(neighbours))
	seen[start] = true
	queue := []int32{start}
	for k := 0; k < len(queue); k++ {
		for _, node := range neighbours[queue[k]] {
			if !seen[node] {
				seen[node] = true
				queue = append(queue, node)
			}
		}
	}
	return queue
}

// bandMatrix returns M with its nodes at the given positions, unless it is too wide.
// M is the sum of the outer products of the rows of I − Aᵀ.
func (p *pathMatrix) bandMatrix(position []int) (m blas64.SymmetricBand, narrow bool) {
	m = blas64.SymmetricBand{Uplo: blas.Upper, N: p.size()}
	for node := range p.size() {
		columns, _ := p.inverseRow(node, position)
		m.K = max(m.K, slices.Max(columns)-slices.Min(columns))
	}
	m.Stride = m.K + 1
	if float64(m.N)*float64(m.Stride)*float64(m.Stride) > bandBudget {
		return m, false
	}
	m.Data = make([]float64, m.N*m.Stride)
	for node := range p.size() {
		columns, values := p.inverseRow(node, position)
		for a, i := range columns {
			for b, j := range columns {
				if i <= j {
					m.Data[i*m.Stride+j-i] += values[a] * values[b]
				}
			}
		}
	}
	return m, true
}

// inverseRow returns the entries of a node's row of P⁻¹ = I − Aᵀ that are not 0, and their positions.
func (p *pathMatrix) inverseRow(node int, position []int) (columns []int, values []float64) {
	columns = []int{position[node]}
	values = []float64{1}
	if p.isIntervened(node) {
		return columns, values
	}
	parents, weights := p.edgesInto(node)
	for k, parent := range parents {
		if p.removal == edgesAndNoise && p.isIntervened(int(parent)) {
			continue // the parent has no noise to pass on
		}
		columns = append(columns, position[parent])
		values = append(values, -weights[k])
	}
	return columns, values
}

// factorBelowSpectrum returns the Cholesky factor of M − σI for a σ just below the smallest eigenvalue.
// The factor exists exactly when σ is below it, so bisection finds σ. It is at most 1, because λ₁ ≥ 1.
func factorBelowSpectrum(m blas64.SymmetricBand) (cholesky blas64.TriangularBand, factored bool) {
	shifted := m
	shifted.Data = make([]float64, len(m.Data))
	factor := func(sigma float64) (blas64.TriangularBand, bool) {
		copy(shifted.Data, m.Data)
		for i := range m.N {
			shifted.Data[i*m.Stride] -= sigma
		}
		return lapack64.Pbtrf(shifted)
	}
	low := 0.0
	high := 1.0
	for range shiftBisections {
		middle := (low + high) / 2
		if _, below := factor(middle); below {
			low = middle
		} else {
			high = middle
		}
	}
	return factor(low)
}

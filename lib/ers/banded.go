package ers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A long, thin graph that repeats itself, such as a time series, has singular values
// too crowded for Lanczos. But then M = (I − A)(I − Aᵀ) is a narrow band, which is cheap to
// factor, and M's lowest eigenvalue is 1/λ₁², with the left singular vector y.

// bandBudget bounds nodes × bandwidth², the cost of one factorisation.
const bandBudget = 3e7

// breadthFirst numbers the nodes so that neighbours lie close (Cuthill and McKee).
func (p *pathMatrix) breadthFirst() []int {
	neighbours := make([][]int32, p.size())
	for v := range p.size() {
		from, _ := p.edges(v)
		neighbours[v] = append(neighbours[v], from...)
		for _, u := range from {
			neighbours[u] = append(neighbours[u], int32(v))
		}
	}
	position, queue := make([]int, p.size()), []int32{0}
	for range 2 { // the second pass starts from a far end
		seen := make([]bool, p.size())
		queue = []int32{queue[len(queue)-1]}
		seen[queue[0]] = true
		for k := 0; k < len(queue); k++ {
			position[queue[k]] = k
			for _, u := range neighbours[queue[k]] {
				if !seen[u] {
					seen[u], queue = true, append(queue, u)
				}
			}
		}
	}
	return position
}

// band returns M with its nodes at the given positions, unless it is too wide.
func (p *pathMatrix) band(position []int) (m blas64.SymmetricBand, narrow bool) {
	// row calls visit with the entries of row v of I − Aᵀ.
	row := func(v int, visit func(at []int, values []float64)) {
		at, values := []int{position[v]}, []float64{1}
		from, weight := p.edges(v)
		for k, u := range from {
			if p.cut == nil || !p.cut[v] && (!p.silent || !p.cut[u]) {
				at, values = append(at, position[u]), append(values, -weight[k])
			}
		}
		visit(at, values)
	}
	m = blas64.SymmetricBand{Uplo: blas.Upper, N: p.size()}
	for v := range p.size() {
		row(v, func(at []int, _ []float64) { m.K = max(m.K, slices.Max(at)-slices.Min(at)) })
	}
	if m.Stride = m.K + 1; float64(m.N)*float64(m.Stride)*float64(m.Stride) > bandBudget {
		return m, false
	}
	m.Data = make([]float64, m.N*m.Stride)
	for v := range p.size() {
		row(v, func(at []int, values []float64) {
			for a, i := range at {
				for b, j := range at {
					if i <= j {
						m.Data[i*m.Stride+j-i] += values[a] * values[b]
					}
				}
			}
		})
	}
	return m, true
}

// topOfBand is [pathMatrix.top] by inverse iteration, from a rough vector. It returns nil if M is too wide.
func (p *pathMatrix) topOfBand(known [][]float64, start []float64) (value float64, w []float64) {
	position := p.breadthFirst()
	m, narrow := p.band(position)
	if !narrow {
		return 0, nil
	}
	// M − σ has a Cholesky factor exactly if σ lies below the spectrum, and λ₁ ≥ 1.
	shifted := m
	shifted.Data = make([]float64, len(m.Data))
	factor := func(sigma float64) (blas64.TriangularBand, bool) {
		copy(shifted.Data, m.Data)
		for i := range m.N {
			shifted.Data[i*m.Stride] -= sigma
		}
		return lapack64.Pbtrf(shifted)
	}
	low, high := 0.0, 1.0
	for range 44 {
		if _, below := factor((low + high) / 2); below {
			low = (low + high) / 2
		} else {
			high = (low + high) / 2
		}
	}
	root, below := factor(low)
	if !below {
		return 0, nil
	}
	w = slices.Clone(start)
	y, before := make([]float64, m.N), make([]float64, m.N)
	for range 100 {
		copy(before, w)
		p.forward(w)
		for v, i := range position {
			y[i] = w[v]
		}
		lapack64.Pbtrs(root, blas64.General{Rows: m.N, Cols: 1, Stride: 1, Data: y})
		for v, i := range position {
			w[v] = y[i]
		}
		p.backward(w)
		deflate(w, known)
		if floats.Scale(1/floats.Norm(w, 2), w); math.Abs(floats.Dot(w, before)) > 1-1e-13 {
			break
		}
	}
	copy(y, w)
	p.forward(y)
	return floats.Norm(y, 2), w
}

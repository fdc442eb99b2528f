package models

import (
	"github.com/gomlx/gomlx/core/graph"

	"cfrlab/lib/neural"
)

// This file has small operations on batches.

// flat turns each item of a batch into a row.
func flat(x *graph.Node) *graph.Node { return graph.Reshape(x, x.Shape().Dim(0), -1) }

// rowMean is the mean of each item of a batch, as [batch, 1].
func rowMean(x *graph.Node) *graph.Node { return graph.ReduceAndKeep(flat(x), graph.ReduceMean, 1) }

// meanAbs is the mean size of all the values.
func meanAbs(x *graph.Node) *graph.Node { return graph.ReduceAllMean(graph.Abs(x)) }

// beside joins the columns of two matrices.
func beside(a, b *graph.Node) *graph.Node { return graph.Concatenate([]*graph.Node{a, b}, 1) }

// rolled moves each item of a batch up by one, and the first to the end.
func rolled(x *graph.Node) *graph.Node {
	n := x.Shape().Dim(0)
	if n == 1 {
		return x
	}
	return graph.Concatenate([]*graph.Node{neural.Rows(x, 1, n-1), neural.Rows(x, 0, 1)}, 0)
}

// firstHalf is the first half of a batch, rounded up.
func firstHalf(x *graph.Node) *graph.Node { return neural.Rows(x, 0, (x.Shape().Dim(0)+1)/2) }

// withFirstRows returns x with its first n items replaced by those of other.
func withFirstRows(x, other *graph.Node, n int) *graph.Node {
	rest := x.Shape().Dim(0) - n
	switch {
	case n == 0:
		return x
	case rest == 0:
		return neural.Rows(other, 0, n)
	}
	return graph.Concatenate([]*graph.Node{neural.Rows(other, 0, n), neural.Rows(x, n, rest)}, 0)
}

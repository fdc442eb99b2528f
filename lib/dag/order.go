package dag

import (
	"fmt"
	"slices"
	"strings"
)

// CycleError is the error for a graph that is not acyclic.
type CycleError struct {
	Cycle []string // each causes the next, and the last causes the first
}

func (e *CycleError) Error() string {
	first := e.Cycle[0]
	switch len(e.Cycle) {
	case 1:
		return fmt.Sprintf("the graph has a self-loop, a cycle of one edge: %s -> %s; remove it", first, first)
	case 2:
		return fmt.Sprintf("the graph has a cycle: %s -> %s -> %s, "+
			"which is also how a matrix holds an undirected edge; keep one direction", first, e.Cycle[1], first)
	}
	const shownAtEachEnd = 20
	shown := e.Cycle
	if hidden := len(shown) - 2*shownAtEachEnd; hidden > 0 {
		gap := fmt.Sprintf("(%d more)", hidden)
		shown = slices.Concat(shown[:shownAtEachEnd], []string{gap}, shown[shownAtEachEnd+hidden:])
	}
	return fmt.Sprintf("the graph has a cycle: %s -> %s; remove or reverse one of these edges",
		strings.Join(shown, " -> "), first)
}

// topologicalOrder lists the variables so that causes come first, or returns a [CycleError].
// It is a depth-first search from effects to causes. The stack is explicit, since a chain may be 100,000 long.
func topologicalOrder(names []string, parents [][]Link) ([]int, error) {
	const (
		unvisited = iota
		onStack
		ordered
	)
	state := make([]uint8, len(names))
	nextParent := make([]int, len(names))
	var order, stack []int
	for start := range names {
		if state[start] == unvisited {
			stack = append(stack, start)
		}
		for len(stack) > 0 {
			v := stack[len(stack)-1]
			state[v] = onStack
			if nextParent[v] == len(parents[v]) {
				state[v] = ordered
				stack = stack[:len(stack)-1]
				order = append(order, v)
				continue
			}
			parent := parents[v][nextParent[v]].Parent
			nextParent[v]++
			switch state[parent] {
			case unvisited:
				stack = append(stack, parent)
			case onStack:
				return nil, cycleThrough(parent, stack, names)
			}
		}
	}
	return order, nil
}

// cycleThrough returns the cycle that closes when the top of the stack has a parent further down in it.
func cycleThrough(parent int, stack []int, names []string) *CycleError {
	cycle := []string{names[parent]}
	for k := len(stack) - 1; stack[k] != parent; k-- {
		cycle = append(cycle, names[stack[k]])
	}
	return &CycleError{Cycle: cycle}
}

package compiler

import (
	"cmp"
	"slices"
)

// step computes some nodes from others.
type step struct {
	inputs, outputs []*node
	run             func(t *team, out, in [][]float32) error
	// mayOverwrite reports whether an output may have the memory of an input. If it is nil, none may.
	mayOverwrite func(output, input int) bool
}

// needed lists the outputs and all that they depend on, with each node after its inputs.
func needed(outputs []*node) []*node {
	var all []*node
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		all = append(all, n)
		for _, input := range n.inputs {
			visit(input.node)
		}
	}
	for _, n := range outputs {
		visit(n)
	}
	slices.SortFunc(all, func(a, b *node) int { return cmp.Compare(a.id, b.id) })
	return all
}

// canFuse reports whether n can compute one of its inputs in its own pass: whether it reads that input in order.
func canFuse(n *node, input view) bool {
	return n.isPointwise() && input.node.isPointwise() && input.isWhole()
}

// stages numbers the nodes so that each comes after its inputs, or with them if they can share a pass.
func stages(nodes []*node) map[*node]int {
	stage := map[*node]int{}
	for _, n := range nodes {
		for _, input := range n.inputs {
			earliest := stage[input.node]
			if !canFuse(n, input) {
				earliest++
			}
			stage[n] = max(stage[n], earliest)
		}
	}
	// A node whose readers could all compute it waits for the first of them. It then need not be stored.
	firstReader := map[*node]int{}
	pinned := map[*node]bool{}
	for _, n := range slices.Backward(nodes) {
		if first, isRead := firstReader[n]; isRead && !pinned[n] {
			stage[n] = first
		}
		for _, input := range n.inputs {
			pinned[input.node] = pinned[input.node] || !canFuse(n, input)
			if first, isRead := firstReader[input.node]; !isRead || stage[n] < first {
				firstReader[input.node] = stage[n]
			}
		}
	}
	return stage
}

// leaders maps each node to the last node of its group. A group is the nodes of one pass, or one other node.
func leaders(nodes []*node) map[*node]*node {
	stage := stages(nodes)
	leader := map[*node]*node{}
	find := func(n *node) *node {
		for leader[n] != n {
			leader[n] = leader[leader[n]]
			n = leader[n]
		}
		return n
	}
	for _, n := range nodes {
		leader[n] = n
		for _, input := range n.inputs {
			if canFuse(n, input) && stage[input.node] == stage[n] {
				leader[find(input.node)] = n
			}
		}
	}
	for _, n := range nodes {
		leader[n] = find(n)
	}
	return leader
}

// schedule returns the steps that compute the outputs, in an order in which they can run.
func schedule(outputs []*node) []step {
	nodes := needed(outputs)
	leader := leaders(nodes)
	groups := map[*node][]*node{}
	kept := map[*node]bool{}
	for _, n := range nodes {
		groups[leader[n]] = append(groups[leader[n]], n)
		for _, input := range n.inputs {
			kept[input.node] = kept[input.node] || leader[input.node] != leader[n]
		}
	}
	for _, n := range outputs {
		kept[n] = true
	}

	var steps []step
	var add func(n *node)
	add = func(n *node) {
		group := groups[leader[n]]
		delete(groups, leader[n])
		if group == nil || n.kernel == nil && !n.isPointwise() { // it is added already, or it is given
			return
		}
		s := newStep(group, kept)
		for _, input := range s.inputs {
			add(input)
		}
		steps = append(steps, s)
	}
	for _, n := range nodes {
		if leader[n] == n {
			add(n)
		}
	}
	return steps
}

func newStep(group []*node, kept map[*node]bool) step {
	if group[0].isPointwise() {
		return newPass(group, kept)
	}
	compute := group[0].kernel
	s := step{outputs: group, run: func(t *team, out, in [][]float32) error { return compute(t, out[0], in) }}
	for _, input := range group[0].inputs {
		s.inputs = append(s.inputs, input.node)
	}
	return s
}

// foldConstants computes the constant nodes that the outputs' other nodes read, and drops what those came from.
func foldConstants(outputs []*node) error {
	var constants []*node
	var arrays [][]float32
	for _, n := range needed(outputs) {
		for _, input := range n.inputs {
			c := input.node
			if !n.constant && c.constant && c.data == nil && !slices.Contains(constants, c) {
				constants = append(constants, c)
				arrays = append(arrays, make([]float32, c.words))
			}
		}
	}
	if err := newPlan(nil, constants).run(arrays, nil, false); err != nil {
		return err
	}
	for i, c := range constants {
		c.data = arrays[i]
		c.inputs = nil
		c.kernel = nil
	}
	return nil
}

package dataset

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"cfrlab/internal/names"
)

// ContentKey returns a key that covers a set's size, variables, labels, subjects and split, and the ImagesKey
// of its [Info]. It leaves out the graph and the spelling of words, which change no image and no label.
// It also leaves out Grey, which follows from the images: whatever treats a grey set differently keys on that itself.
func ContentKey(set Set) string {
	// Stored models are found by this text, so it must never change for a set that it has served.
	type keyedVariable struct {
		name          string
		centre, scale float64
		binary        bool
	}
	info := set.Info()
	variables := make([]keyedVariable, len(info.Variables))
	for i, v := range info.Variables {
		variables[i] = keyedVariable{name: v.Name, centre: v.Centre, scale: v.Scale, binary: v.Binary}
	}
	sum := sha256.New()
	text := bufio.NewWriter(sum) // writing to a hash cannot fail
	_, _ = fmt.Fprintln(text, info.ImagesKey, info.W, info.H, info.Frame != nil, info.Validates, variables)
	for position, v := range info.Variables {
		if v.IsCategory() {
			_, _ = fmt.Fprintln(text, "category", position, len(v.Words))
		}
	}
	for i := range set.Len() {
		item := set.Item(i)
		_, _ = fmt.Fprintln(text, item.Name, item.Test, item.Validation, item.Labels)
		if item.Subject != "" {
			_, _ = fmt.Fprintf(text, "subject %q\n", item.Subject)
		}
	}
	_ = text.Flush()
	return fmt.Sprintf("files 1, %x", sum.Sum(nil)[:16])
}

// SortVariables returns set with its variables in order of name, and positions[v], the place of variable v in
// that order. The result has the same key whichever way a graph orders or capitalises the variables.
//
// Only a set whose Key is its [ContentKey] is sorted. Any other keeps its order and its key, as do
// the sets of the papers' benchmarks, whose order no graph can change. The variables of the RenderedOrder come
// first and in that order, so that an exported set is tuned as the rendered one is.
func SortVariables(set Set) (sorted Set, positions []int, err error) {
	info := set.Info()
	order := make([]int, len(info.Variables))
	for v := range order {
		order[v] = v
	}
	fixed := info.Benchmark != "" && info.Benchmark != "celeba"
	if fixed || info.ImagesKey == "" || info.Key != ContentKey(set) {
		return set, order, nil
	}
	original := info.Variables
	nameOf := func(v int) string { return names.Fold(original[v].Name) }
	rank := func(v int) int {
		for position, name := range info.RenderedOrder {
			if names.Fold(name) == nameOf(v) {
				return position
			}
		}
		return len(info.RenderedOrder)
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(nameOf(a), nameOf(b)))
	})
	positions = make([]int, len(order))
	info.Variables = make([]Variable, len(order))
	for position, v := range order {
		positions[v] = position
		info.Variables[position] = original[v]
	}
	if info.Graph, err = info.Graph.Over(info.Names()); err != nil {
		return nil, nil, err
	}

	folded := info
	folded.Variables = slices.Clone(info.Variables)
	for v, variable := range info.Variables {
		folded.Variables[v].Name = names.Fold(variable.Name)
	}
	info.Key = ContentKey(reordered{Set: set, info: folded, order: order})
	return reordered{Set: set, info: info, order: order}, positions, nil
}

// reordered is a set whose variable k is variable order[k] of another.
type reordered struct {
	Set
	info  Info
	order []int
}

func (r reordered) Info() Info { return r.info }

func (r reordered) Item(i int) Item {
	item := r.Set.Item(i)
	labels := make([]float64, len(r.order))
	for k, v := range r.order {
		labels[k] = item.Labels[v]
	}
	item.Labels = labels
	return item
}

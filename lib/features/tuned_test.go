package features_test

import (
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
)

// permuted is the toy set with no key, and with its variables in a given order.
type permuted struct {
	toy.Set
	order []int
}

func pick[T any](values []T, order []int) (picked []T) {
	for _, v := range order {
		picked = append(picked, values[v])
	}
	return picked
}

func (p permuted) Info() dataset.Info {
	info := p.Set.Info()
	info.Key = ""
	info.Variables = pick(info.Variables, p.order)
	return info
}

func (p permuted) Item(i int) dataset.Item {
	item := p.Set.Item(i)
	item.Labels = pick(item.Labels, p.order)
	return item
}

func TestTheOrderOfTheVariablesLeavesTheTunedFeaturesAlone(t *testing.T) {
	testkit.EmptyStore(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "2")
	order := []int{2, 0, 1}
	plain := testkit.Must(features.Tune(t.Context(), permuted{order: []int{0, 1, 2}}, "go"))
	turned := testkit.Must(features.Tune(t.Context(), permuted{order: order}, "go"))
	if plain.Key() != turned.Key() {
		t.Error("another order has another extractor")
	}
	images := testkit.Must(dataset.Sample(t.Context(), toy.Set{}, 1))
	want := pick(testkit.Must(plain.Labels(t.Context(), images))[0], order)
	if got := testkit.Must(turned.Labels(t.Context(), images))[0]; !slices.Equal(got, want) {
		t.Errorf("the labels read are %v, want %v", got, want)
	}
}

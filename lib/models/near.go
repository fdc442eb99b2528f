package models

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/engine"
	"cfrlab/internal/store"
)

// label is a small entry beside each stored model, under the same hash. It says how the model was asked for,
// so that a search need not read any weights.
type label struct {
	Title, Model, Dataset string
	DataKey, Graph        string
	Flags                 map[string]string
}

const modelKind = "model"

// label describes a resolved c. A setting that is the profile's is left out.
func (c Config) label(title string) label {
	info := c.Data.Info()
	l := label{Title: title, Model: c.Model, Dataset: info.Name, DataKey: info.Key, Graph: c.Graph.String()}
	l.Flags = map[string]string{"model": c.Model, "seed": fmt.Sprint(c.Seed), "backend": string(c.Backend)}
	for _, s := range c.choices() {
		if !s.isDefault {
			l.Flags[s.flag] = s.value
		}
	}
	return l
}

// saveLabel labels a built-in model that is in the store, unless it has its label.
func (m *Model) saveLabel() {
	key := store.Key{Kind: store.LabelKind, Hash: m.Key}
	if m.Config.Network == nil && !store.Has(key) {
		_ = store.Save(key, m.Config.label(m.Title)) // a store that is read only still serves
	}
}

// Near is a stored model that is nearly the one asked for.
type Near struct {
	Model       string
	Differences []string // what it has that the other has not, such as "--steps 500"
}

func (n Near) String() string { return n.Model + " with " + strings.Join(n.Differences, ", ") }

// NearMatches returns nothing if the store has the model of c. Otherwise it lists the stored models
// of a data set of the same name, the nearest first. It trains nothing.
func NearMatches(ctx context.Context, c Config) ([]Near, error) {
	var planner engine.Planner
	m, err := Plan(ctx, c, &planner)
	if err != nil || len(planner.Missing) == 0 {
		return nil, err
	}
	asked := m.Config.label("")
	keys, err := store.Keys(store.LabelKind)
	if err != nil {
		return nil, err
	}
	var all []Near
	for _, key := range keys {
		stored, found, err := store.Load[label](ctx, key)
		if err != nil {
			return nil, err
		}
		if !found || stored.Dataset != asked.Dataset || !store.Has(store.Key{Kind: modelKind, Hash: key.Hash}) {
			continue
		}
		if differences := stored.differences(asked); len(differences) > 0 {
			all = append(all, Near{Model: stored.Model, Differences: differences})
		}
	}
	slices.SortStableFunc(all, func(a, b Near) int { return len(a.Differences) - len(b.Differences) })
	return all, nil
}

func (l label) differences(asked label) (all []string) {
	for flag, value := range l.Flags {
		if asked.Flags[flag] != value {
			all = append(all, "--"+flag+" "+value)
		}
	}
	for flag := range asked.Flags {
		if _, set := l.Flags[flag]; !set {
			all = append(all, "no --"+flag)
		}
	}
	slices.Sort(all)
	if l.Graph != asked.Graph {
		all = append(all, "another --graph")
	}
	if l.DataKey != asked.DataKey {
		all = append(all, "other data (--noise, --size, or the files)")
	}
	return all
}

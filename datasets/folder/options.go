package folder

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/dag"
)

// Options say how a folder is read.
type Options struct {
	// Graphs are those that will be tried. They choose the variables, unless the folder's own graph has all of theirs.
	Graphs []*dag.Graph
	// Side is the longer side that images are resized to.
	Side int
	// SkipMissing leaves out the rows that lack an image or a label, and says so. Without it they are an error.
	SkipMissing bool
	// Subject is the column that names the person or object in each image. By default it is the one that
	// dataset.json gives, or else the one named subject. [NoSubject] ignores them.
	Subject string
}

// Graph returns the set's graph. That is own, if own has every variable of the Graphs. Otherwise it is
// the first of the Graphs, widened to the variables of all. own may be nil, and then so may the result.
func (o Options) Graph(own *dag.Graph) (*dag.Graph, error) {
	var variables []string
	for _, g := range o.Graphs {
		for _, name := range g.Names() {
			if _, err := names.Find("variable", name, variables); err != nil {
				variables = append(variables, name)
			}
		}
	}
	notInOwn := func(name string) bool {
		_, err := own.Index(name)
		return err != nil
	}
	if len(o.Graphs) == 0 || own != nil && !slices.ContainsFunc(variables, notInOwn) {
		return own, nil
	}
	return o.Graphs[0].Over(variables)
}

// RefuseSubject returns an error if the options name a column of subjects, for a set that has no such table.
func (o Options) RefuseSubject(set string) error {
	if o.Subject != "" && !strings.EqualFold(o.Subject, NoSubject) {
		return fmt.Errorf("%s has no table with a column %q of subjects", set, o.Subject)
	}
	return nil
}

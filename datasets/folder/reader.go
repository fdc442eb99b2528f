package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"cfrlab/datasets/internal/labels"
	"cfrlab/datasets/internal/source"
	"cfrlab/internal/names"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// reader turns a folder's tables, or the names of its subfolders, into items.
type reader struct {
	dir      string
	tables   []string // their paths
	options  Options
	settings settings
	info     dataset.Info // which gets the graph and the notes

	columns       []*labels.Column // one for each variable, with a cell for each of rows
	rows          []labelledImage
	splitOrigin   string // in words, for a note
	subjectHeader string // of the column that has given the subjects, or ""
}

func newReader(dir string, tables []string, o Options) (*reader, error) {
	given, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	info := dataset.Info{
		Name: filepath.Base(absolute), Free: given.Free, W: given.Size[0], H: given.Size[1],
		RenderedOrder: given.renderedOrder(),
	}
	return &reader{dir: dir, tables: tables, options: o, settings: given, info: info}, nil
}

func (r *reader) note(format string, args ...any) {
	r.info.Notes = append(r.info.Notes, fmt.Sprintf(format, args...))
}

// declaredSubject is the column of subjects that the options or the settings give, or "".
func (r *reader) declaredSubject() string { return cmp.Or(r.options.Subject, r.settings.Subject) }

// newColumn returns a variable's column, with no cells yet. where gives the place of a row, for messages.
func (r *reader) newColumn(variable string, where func(row int) string) *labels.Column {
	// Hugging Face's sets number their classes from 0 in a column named label.
	mayNumberClasses := slices.ContainsFunc(r.tables, isMetadata) && names.Fold(variable) == classVariable
	return &labels.Column{
		Name: variable, Where: where, Declared: r.settings.declaration(variable), MayNumberClasses: mayNumberClasses,
	}
}

// readFolder returns the items that have an image and every label.
func (r *reader) readFolder(ctx context.Context) ([]dataset.Item, error) {
	if len(r.tables) > 0 {
		if err := r.chooseVariables(ctx); err != nil {
			return nil, err
		}
		return r.readTables(ctx)
	}
	images, err := r.listClasses()
	if errors.Is(err, ErrNoLabels) {
		return nil, fmt.Errorf("%s has no table of labels and no folder for each class, so %w: "+
			"save a table there as labels.csv", r.dir, err)
	}
	if err != nil {
		return nil, err
	}
	if err := r.chooseVariables(ctx); err != nil {
		return nil, err
	}
	return r.readClasses(images)
}

// chooseVariables sets the graph of the set, and records the files that it is read from.
func (r *reader) chooseVariables(ctx context.Context) (err error) {
	var own *dag.Graph
	var graphPath string
	var unread error
	// A graph beside a table with no images may be about something else, so it serves only if no other is given.
	if !r.info.NoImages || len(r.options.Graphs) == 0 {
		own, graphPath, unread = readOwnGraph(r.dir)
	}
	g, err := r.options.Graph(own)
	if g == nil && err == nil && errors.Is(unread, errNoGraph) && r.needsNoGraph() {
		if g, err = r.defaultGraph(ctx); err != nil {
			return err
		}
	}
	if g == nil || err != nil {
		return errors.Join(err, unread)
	}
	variables := g.Names()
	if g != own { // the set is then the same under every graph of these variables
		variables = slices.Sorted(slices.Values(variables))
	}
	if r.info.Graph, err = g.Over(variables); err != nil {
		return err
	}
	return source.Record(&r.info, r.dir, slices.Concat(r.tables, []string{r.settings.path, graphPath})...)
}

// needsNoGraph reports whether the data is in a layout that was not made for cfrlab, and so comes with no graph.
// Beside a labels.csv and its images, a missing graph is likelier a mistake than a claim that nothing is a cause.
func (r *reader) needsNoGraph() bool {
	return r.info.NoImages || len(r.tables) == 0 || isMetadata(r.tables[0])
}

// defaultGraph has every variable that the data offers, and no edges.
func (r *reader) defaultGraph(ctx context.Context) (*dag.Graph, error) {
	if len(r.tables) == 0 {
		return dag.New([]string{classVariable}, nil)
	}
	variables, err := r.usableColumns(ctx)
	if err != nil {
		return nil, err
	}
	return dag.New(variables, nil)
}

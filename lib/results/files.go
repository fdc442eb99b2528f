package results

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"cfrlab/internal/sheet"
	"cfrlab/lib/metric"
	"cfrlab/lib/progress"
	"cfrlab/lib/table"
)

// The files of a study's folder.
const (
	RowsFile    = "results.csv"
	SummaryFile = "summary.json"
)

const (
	// intervalDigits is the number of digits that are written of a bootstrap's interval, which has no more.
	intervalDigits = 6
	// The largest results.csv that is read.
	maxRows    = 10_000_000
	maxColumns = 100
)

// CSV is the content of results.csv, with a row for each cell.
func (s *Study) CSV() []byte {
	rows := [][]string{{
		"dataset", "model", "seed", "intervention", "corruption", "severity", "features", "n",
		"distance", "scaled", "c", "collapsed", "low", "high", "gamma", "metric",
		"settings", "model_key", "features_key", "floor",
	}}
	var values, marks, trainedOn []string
	for _, r := range s.Rows {
		values = append(values, sheet.Text(r.Value))
		marks = append(marks, table.JoinMarks(s.Marks(r.Model, r.Intervention)))
		trainedOn = append(trainedOn, trainedOnCell(s.Trained(r.Model, r.Corruption)))
		c := ""
		if s.SetsC(r.Intervention) {
			c = sheet.Number(r.C)
		}
		card := s.Card(r.Model, r.Seed)
		rows = append(rows, []string{
			sheet.Text(s.Dataset), sheet.Text(r.Model), strconv.FormatInt(r.Seed, 10), sheet.Text(r.Intervention),
			sheet.Text(r.Corruption), strconv.Itoa(r.Severity), sheet.Text(s.Features), strconv.Itoa(s.N),
			sheet.Number(r.Distance), sheet.Number(r.Scaled), c, strconv.FormatBool(card.Collapsed),
			intervalCell(r.Low), intervalCell(r.High), sheet.Number(Gamma(r.Distance)), string(s.Metric),
			sheet.Text(card.Settings), card.Key, sheet.Text(s.FeaturesKey), intervalCell(card.Floor),
		})
	}
	sheet.AddColumn(rows, "value", values)
	sheet.AddColumn(rows, "marks", marks)
	sheet.AddColumn(rows, "trained_on", trainedOn)
	return s.encodeCSV(rows)
}

func intervalCell(end Optional) string {
	if !end.Known {
		return ""
	}
	return strconv.FormatFloat(end.Value, 'g', intervalDigits, 64)
}

// encodeCSV writes a header and its rows. It adds the columns step_limit, extrapolated and subjects if they apply.
func (s Setting) encodeCSV(rows [][]string) []byte {
	addConstant := func(name, value string) {
		sheet.AddColumn(rows, name, slices.Repeat([]string{value}, len(rows)-1))
	}
	if s.StepLimit > 0 {
		addConstant("step_limit", strconv.Itoa(s.StepLimit))
	}
	if s.Extrapolated {
		addConstant("extrapolated", "true")
	}
	if len(s.Subjects) > 0 {
		addConstant("subjects", strconv.Itoa(len(s.Subjects)))
	}
	return sheet.Encode(rows)
}

// Read opens a study's folder, such as os.DirFS("results"). Its cards have no example images.
// Its rows have no influences if the [InfluenceFile] is missing or does not fit them.
func Read(ctx context.Context, folder fs.FS) (*Study, error) {
	text, err := fs.ReadFile(folder, SummaryFile)
	if err != nil {
		return nil, err
	}
	summary, err := ParseSummary(text)
	if err != nil {
		return nil, err
	}
	s := &Study{Setting: summary.Setting, Importance: summary.Importance, Cards: summary.Quality, saved: summary}
	s.Scores, err = scoreGraph(ctx, s.Graph)
	if err != nil {
		return nil, fmt.Errorf("the graph in %s: %w", SummaryFile, err)
	}
	summary.ERS = s.Scores
	text, err = fs.ReadFile(folder, RowsFile)
	if err != nil {
		return nil, err
	}
	if err := s.readRows(string(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", RowsFile, err)
	}
	if s.Values == nil {
		s.migrate()
	}
	influence, err := fs.ReadFile(folder, InfluenceFile)
	if err == nil {
		err = s.decodeInfluence(influence)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		progress.Notice(ctx, "%s is not used: %v", InfluenceFile, err)
	}
	return s, nil
}

// ParseSummary reads the text of a summary.json.
func ParseSummary(text []byte) (*Summary, error) {
	decoded, err := sheet.Decode(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s is not a study's: %w", SummaryFile, err)
	}
	summary := new(Summary)
	err = json.Unmarshal([]byte(decoded), summary)
	switch {
	case summary.Format > newestFormat:
		return nil, fmt.Errorf("%s is in format %d, of a newer cfrlab: upgrade this one", SummaryFile, summary.Format)
	case err != nil:
		return nil, fmt.Errorf("%s is not a study's: %w", SummaryFile, err)
	case summary.Format < 1:
		return nil, fmt.Errorf("%s is not a study's: it names no format", SummaryFile)
	}
	if err := cmp.Or(summary.checkSubjects(), summary.CheckCases()); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", SummaryFile, err)
	}
	return summary, nil
}

// migrate fills in what the earliest studies did not save. They had one c, one metric and no intervals.
func (s *Study) migrate() {
	s.Values = []float64{s.C}
	s.Metric = metric.Frechet
	s.saved = new(s.summarise(nil))
}

// requiredColumns are those that every release has written, and that are read.
var requiredColumns = []string{
	"model", "seed", "intervention", "corruption", "severity", "features", "n", "distance", "scaled",
}

// columnOf finds a column by its name, in any letter case. It returns -1 if there is none.
func columnOf(t *sheet.Table, name string) int {
	return slices.IndexFunc(t.Rows[0].Cells, func(header string) bool { return strings.EqualFold(header, name) })
}

func (s *Study) readRows(text string) error {
	text, err := sheet.Decode(text)
	if err != nil {
		return err
	}
	t, err := sheet.Parse(text, maxRows, maxColumns)
	if err != nil {
		return err
	}
	if len(t.Rows) < 2 {
		return errors.New("it has no rows")
	}
	for _, column := range requiredColumns {
		if columnOf(t, column) < 0 {
			return fmt.Errorf("it has no column %s", column)
		}
	}
	valuesOf := map[string][]string{}
	for _, intervention := range s.Interventions {
		valuesOf[intervention] = s.valuesOf(intervention)
	}
	for _, line := range t.Rows[1:] {
		row, err := s.parseRow(&record{table: t, cells: line.Cells})
		if err != nil {
			return fmt.Errorf("line %d: %w", line.Line, err)
		}
		if values, listed := valuesOf[row.Intervention]; listed && !slices.Contains(values, row.Value) {
			return fmt.Errorf("line %d: %q in the column value is not a value of %s in %s",
				line.Line, row.Value, row.Intervention, SummaryFile)
		}
		s.Rows = append(s.Rows, row)
	}
	return nil
}

func (s *Study) parseRow(r *record) (Row, error) {
	seed, seedErr := strconv.ParseInt(r.text("seed"), 10, 64)
	model, knownModel := s.modelInCell(r.text("model"))
	row := Row{
		Model:        model,
		Seed:         seed,
		Intervention: r.text("intervention"),
		C:            r.optional("c").Value,
		Value:        r.text("value"),
		Corruption:   r.text("corruption"),
		Severity:     int(r.number("severity")),
		Distance:     r.number("distance"),
		Scaled:       r.number("scaled"),
		Low:          r.optional("low"),
		High:         r.optional("high"),
	}
	sameFeatures := r.text("features") == s.Features && r.number("n") == float64(s.N)
	if err := cmp.Or(r.err, seedErr); err != nil {
		return Row{}, err
	}
	if !knownModel || !sameFeatures || !slices.Contains(s.Seeds, seed) {
		return Row{}, errors.New("by its model, seed, features or n, it is not of the study in " + SummaryFile)
	}
	return row, nil
}

// modelInCell finds the model that a cell names. A cell loses the spaces around a name when it is read.
func (s *Study) modelInCell(cell string) (model string, found bool) {
	if slices.Contains(s.Models, cell) {
		return cell, true
	}
	for _, model := range s.Models {
		if strings.TrimSpace(model) == strings.TrimSpace(cell) {
			return model, true
		}
	}
	return "", false
}

// record is one line of a table whose first row is its header. It keeps the first error in reading its numbers.
type record struct {
	table *sheet.Table
	cells []string
	err   error
}

// text is empty if the table has no such column.
func (r *record) text(column string) string {
	k := columnOf(r.table, column)
	if k < 0 || k >= len(r.cells) {
		return ""
	}
	return r.cells[k]
}

func (r *record) number(column string) float64 {
	x, err := r.table.Number(r.text(column))
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("in the column %s, %w", column, err)
	}
	return x
}

func (r *record) optional(column string) Optional {
	if r.text(column) == "" {
		return Optional{}
	}
	return Known(r.number(column))
}

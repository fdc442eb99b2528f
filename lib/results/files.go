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

	"cfrlab/internal/sheet"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/metric"
)

// The files of a study's folder.
const (
	RowsFile    = "results.csv"
	SummaryFile = "summary.json"
)

// CSV is the content of results.csv, a row per cell.
func (s *Study) CSV() []byte {
	rows := [][]string{{
		"dataset", "model", "seed", "intervention", "corruption", "severity", "features", "n", "distance", "scaled", "c", "collapsed",
		"low", "high", "gamma", "metric",
	}}
	short := func(x Optional) string { // a bootstrap knows no more digits
		if !x.Known {
			return ""
		}
		return strconv.FormatFloat(x.Value, 'g', 6, 64)
	}
	for _, r := range s.Rows {
		c := sheet.Number(r.C)
		if r.Intervention == None {
			c = ""
		}
		collapsed := slices.ContainsFunc(s.Cards, func(c Card) bool { return c.Model == r.Model && c.Seed == r.Seed && c.Collapsed })
		rows = append(rows, []string{
			sheet.Text(s.Dataset), sheet.Text(r.Model), strconv.FormatInt(r.Seed, 10), sheet.Text(r.Intervention),
			sheet.Text(r.Corruption), strconv.Itoa(r.Severity), sheet.Text(s.Features), strconv.Itoa(s.N),
			sheet.Number(r.Distance), sheet.Number(r.Scaled), c, strconv.FormatBool(collapsed),
			short(r.Low), short(r.High), sheet.Number(Gamma(r.Distance)), string(s.Metric),
		})
	}
	return sheet.Encode(rows)
}

// Read opens a study's folder, such as os.DirFS("results"). Its cards have no example images.
func Read(ctx context.Context, folder fs.FS) (*Study, error) {
	text, err := fs.ReadFile(folder, SummaryFile)
	if err != nil {
		return nil, err
	}
	var saved Summary
	switch err := json.Unmarshal(text, &saved); {
	case saved.Format > 1:
		return nil, fmt.Errorf("%s is in format %d, of a newer cfrlab: upgrade this one", SummaryFile, saved.Format)
	case err != nil || saved.Format < 1:
		return nil, fmt.Errorf("%s is not a study's: %w", SummaryFile, cmp.Or(err, errors.New("it names no format")))
	}
	s := &Study{Setting: saved.Setting, Importance: saved.Importance, Cards: saved.Quality, saved: &saved}
	g, err := dag.Parse(s.Graph)
	if err == nil {
		s.Scores, err = ers.Score(ctx, g)
	}
	if err != nil {
		return nil, fmt.Errorf("the graph in %s: %w", SummaryFile, err)
	}
	if text, err = fs.ReadFile(folder, RowsFile); err != nil {
		return nil, err
	}
	if err := s.readRows(string(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", RowsFile, err)
	}
	if saved.ERS = s.Scores; s.Values == nil {
		s.complete()
	}
	return s, nil
}

// complete derives what a study that had one c and no intervals did not save.
func (s *Study) complete() {
	s.Values, s.Metric = []float64{s.C}, metric.Frechet
	s.saved = new(s.summarise(nil))
}

func (s *Study) readRows(text string) error {
	text, err := sheet.Decode(text)
	if err != nil {
		return err
	}
	t, err := sheet.Parse(text, 10_000_000, 100)
	if err != nil || len(t.Rows) < 2 {
		return cmp.Or(err, errors.New("it has no rows"))
	}
	for _, row := range t.Rows[1:] {
		cell := func(column string) string {
			if k := slices.Index(t.Rows[0].Cells, column); k >= 0 && k < len(row.Cells) {
				return row.Cells[k]
			}
			return ""
		}
		number := func(column string) float64 {
			x, bad := t.Number(cell(column))
			err = cmp.Or(err, bad)
			return x
		}
		optional := func(column string) Optional {
			if cell(column) == "" {
				return Optional{}
			}
			return Known(number(column))
		}
		seed, bad := strconv.ParseInt(cell("seed"), 10, 64)
		r := Row{
			Model: cell("model"), Seed: seed, Intervention: cell("intervention"), C: optional("c").Value, Corruption: cell("corruption"),
			Severity: int(number("severity")), Distance: number("distance"), Scaled: number("scaled"), Low: optional("low"), High: optional("high"),
		}
		if !slices.Contains(s.Models, r.Model) || !slices.Contains(s.Seeds, r.Seed) || cell("features") != s.Features || number("n") != float64(s.N) {
			bad = errors.New("it is not of the study in " + SummaryFile)
		}
		if err = cmp.Or(err, bad); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
		s.Rows = append(s.Rows, r)
	}
	return nil
}

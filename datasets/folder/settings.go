package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cfrlab/datasets/internal/labels"
	"cfrlab/datasets/internal/source"
	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

const (
	settingsFormat = 1
	// noSplit, as the Split of the settings, ignores the split that the table or the subfolders give.
	noSplit = "none"
)

// settings is a dataset.json as it is read: what [dataset.Settings] writes, and what only a user does.
type settings struct {
	Format    int                  `json:"format"`
	Size      [2]int               `json:"size"` // width and height
	Free      int                  `json:"free"`
	File      string               `json:"file"`    // the column that names the images
	Split     string               `json:"split"`   // the column that gives the split
	Subject   string               `json:"subject"` // the column that names the subjects
	Decimal   string               `json:"decimal"` // the decimal mark
	Variables []labels.Declaration `json:"variables"`
	Rendered  string               `json:"rendered"`

	path string // empty if the folder has no such file
}

func readSettings(dir string) (settings, error) {
	s := settings{Free: DefaultFree, path: source.Find(dir, dataset.SettingsFile)}
	if s.path == "" {
		return s, nil
	}
	text, err := ReadText(s.path)
	if err != nil {
		return s, err
	}
	if err := s.parse(text); err != nil {
		return s, fmt.Errorf("%s: %w", s.path, err)
	}
	return s, nil
}

func (s *settings) parse(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("it is empty: remove it, or write {} in it")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(s)
	if s.Format > settingsFormat {
		return fmt.Errorf("it is in format %d, of a newer cfrlab: upgrade this one", s.Format)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		return fmt.Errorf("line %d is not valid JSON: %w", line, err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return fmt.Errorf("%s cannot be a JSON %s: it must be of the type %v",
			mistyped.Field, mistyped.Value, mistyped.Type)
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return errors.New("there is text after its closing brace: put all settings in one object")
	}
	return s.check()
}

func (s *settings) check() error {
	if s.Size != [2]int{} && (min(s.Size[0], s.Size[1]) < 1 || max(s.Size[0], s.Size[1]) > MaxSide) {
		return fmt.Errorf("the size must be a width and a height from 1 to %d", MaxSide)
	}
	if s.Free < 0 {
		return errors.New("the number of free latents cannot be negative")
	}
	seen := map[string]bool{}
	for _, declared := range s.Variables {
		if declared.Name == "" {
			return errors.New("one of its variables has no name")
		}
		if seen[names.Fold(declared.Name)] {
			return fmt.Errorf("it lists the variable %q twice", declared.Name)
		}
		seen[names.Fold(declared.Name)] = true
		if err := declared.Check(); err != nil {
			return fmt.Errorf("variable %q: %w", declared.Name, err)
		}
	}
	return labels.CheckDecimal(s.Decimal)
}

// renderedOrder lists the variables of an exported rendered set. It is nil for any other folder.
func (s *settings) renderedOrder() (order []string) {
	if s.Rendered == "" {
		return nil
	}
	for _, declared := range s.Variables {
		order = append(order, declared.Name)
	}
	return order
}

// declaration returns what the settings say of a variable, which may be nothing.
func (s *settings) declaration(variable string) labels.Declaration {
	for _, declared := range s.Variables {
		if names.Fold(declared.Name) == names.Fold(variable) {
			return declared
		}
	}
	return labels.Declaration{}
}

// checkNames refuses a name that is no column of the table. A column need not be in today's graph.
func (s *settings) checkNames(table *labels.Table) error {
	var named []string
	if s.File != "" {
		named = append(named, s.File)
	}
	if s.Split != "" && s.Split != noSplit {
		named = append(named, s.Split)
	}
	if s.Subject != "" && !strings.EqualFold(s.Subject, NoSubject) {
		named = append(named, s.Subject)
	}
	for _, declared := range s.Variables {
		named = append(named, declared.Name)
	}
	for _, name := range named {
		if !table.Has(name) {
			return fmt.Errorf("%s names %q, which is no column of %s: its header is %.1000s",
				s.path, name, table.Path, names.List(table.Header))
		}
	}
	return nil
}

package chart

import (
	"slices"

	"cfrlab/lib/picture"
)

// ImageSheet is a chart of images that is built a row at a time. Its methods return a new sheet.
type ImageSheet struct {
	*Chart
	title   string
	columns []string
	rows    []Row
	// rowErr is the reason why the images of a row could not be made, if there is one.
	rowErr error
}

// Sheet starts a sheet of images:
//
//	chart.Sheet("Fog").Row("clean", clean).Row("in fog", foggy)
func Sheet(title string) ImageSheet { return ImageSheet{Chart: Images(title, nil), title: title} }

// Strip is a sheet of one row, with no label.
func Strip(title string, images ...*picture.Image) ImageSheet { return Sheet(title).Row("", images) }

// Row adds a labelled row.
func (s ImageSheet) Row(label string, images []*picture.Image) ImageSheet {
	s.rows = append(slices.Clone(s.rows), Row{Label: label, Images: images})
	return s.redrawn()
}

// Columns labels the columns.
func (s ImageSheet) Columns(labels ...string) ImageSheet {
	s.columns = labels
	return s.redrawn()
}

// Titled replaces the title.
func (s ImageSheet) Titled(title string) ImageSheet {
	s.title = title
	return s.redrawn()
}

func (s ImageSheet) redrawn() ImageSheet {
	if s.rowErr != nil {
		s.Chart = failed(s.title, "%w", s.rowErr)
		return s
	}
	caption := s.Caption
	s.Chart = Images(s.title, s.columns, s.rows...)
	s.Caption = caption
	return s
}

// failed returns the sheet with the reason why its images could not be made.
func (s ImageSheet) failed(err error) ImageSheet {
	s.rowErr = err
	return s.redrawn()
}

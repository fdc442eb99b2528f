package folder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/datasets/internal/labels"
	"cfrlab/lib/dataset"
)

// NoSubject is the Subject, in the [Options] or in dataset.json, that reads a table as if it named no subjects.
const NoSubject = "none"

// subjectHeader names the column of subjects, unless another is declared.
const subjectHeader = "subject"

// noColumn is the number of a column that a table lacks.
const noColumn = -1

// chooseSubjectColumn returns the column that names the subjects, or noColumn. declared is the one that the user
// gives, or "". A column that is a variable must be declared: a model cannot learn a value that is held out.
func chooseSubjectColumn(table *labels.Table, declared string, variables []int) (int, error) {
	if strings.EqualFold(declared, NoSubject) || declared == "" && !table.Has(subjectHeader) {
		return noColumn, nil
	}
	k, err := table.Index(cmp.Or(declared, subjectHeader))
	if err != nil {
		return noColumn, fmt.Errorf("%w. %s names the column of the subjects",
			err, advice.Setting("--subject", "folder.Options.Subject"))
	}
	if declared == "" && slices.Contains(variables, k) {
		return noColumn, nil
	}
	return k, nil
}

// settleSubjects gives each subject one spelling, and notes how many there are. The items hold their cells.
// If no two images share a subject, the column says nothing about them, and the items get none.
func (r *reader) settleSubjects(items []dataset.Item) {
	if r.subjectHeader == "" {
		return
	}
	var spellings labels.Spellings
	named := 0
	for i, item := range items {
		if labels.IsMissing(item.Subject) {
			items[i].Subject = ""
			continue
		}
		items[i].Subject = withoutZeroDecimal(item.Subject)
		spellings.Add(items[i].Subject)
		named++
	}
	subjects := len(spellings.Words())
	if subjects == named {
		for i := range items {
			items[i].Subject = ""
		}
		r.note("No two images share a subject in the column %q, so it is not used.", r.subjectHeader)
		return
	}
	for i, item := range items {
		items[i].Subject = spellings.Usual(item.Subject)
	}
	r.note("The column %q names the subjects: %d.", r.subjectHeader, subjects)
	if named < len(items) {
		r.note("Images with no subject, each of which is taken to show one of its own: %d.", len(items)-named)
	}
}

// withoutZeroDecimal turns 12.0 into 12. pandas writes whole numbers so in a table where some are missing.
func withoutZeroDecimal(cell string) string {
	if whole := strings.TrimSuffix(cell, ".0"); whole != "" && strings.Trim(whole, "0123456789") == "" {
		return whole
	}
	return cell
}

package split

import (
	"fmt"
	"maps"
	"slices"

	"cfrlab/internal/advice"

	"cfrlab/internal/holdout"
	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// minSubjects is one subject for each of training, validation and testing.
const minSubjects = 3

func hasSubjects(items []dataset.Item) bool {
	return slices.ContainsFunc(items, func(item dataset.Item) bool { return item.Subject != "" })
}

// holdOutSubjects marks the images of about a fifth of the subjects as Test.
func holdOutSubjects(name string, items []dataset.Item) error {
	sizes := map[holdout.Group]int{}
	for _, item := range items {
		sizes[holdout.GroupOf(item.Subject, item.Name)]++
	}
	if len(sizes) < minSubjects {
		return fmt.Errorf("%s has too few subjects (%d) to keep one each for training, validation and testing. "+
			"Give the split in a column named split, or ignore the subjects with %s",
			name, len(sizes), advice.Setting("--subject none", "folder.Options{Subject: folder.NoSubject}"))
	}
	heldOut := holdout.Test(sizes)
	for i, item := range items {
		items[i].Test = heldOut[holdout.GroupOf(item.Subject, item.Name)]
	}
	return nil
}

// describeSubjects returns notes of how many subjects each split has, and of those that the user's split parts.
func describeSubjects(items []dataset.Item, kept []int) (notes []string) {
	subjects := map[side]map[string]bool{trainSide: {}, validationSide: {}, testSide: {}}
	for _, i := range kept {
		if items[i].Subject != "" {
			subjects[sideOf(items[i])][items[i].Subject] = true
		}
	}
	notes = append(notes, fmt.Sprintf("Subjects: %d to train, %d to validate and %d to test.",
		len(subjects[trainSide]), len(subjects[validationSide]), len(subjects[testSide])))
	noteShared := func(held side, split string) {
		shared := slices.Sorted(maps.Keys(subjects[held]))
		shared = slices.DeleteFunc(shared, func(subject string) bool { return !subjects[trainSide][subject] })
		if len(shared) > 0 {
			const examples = 3
			notes = append(notes, fmt.Sprintf("Subjects with both training and %s images: %d, such as %s. "+
				"The split is kept as it is given, so those images do not show how a model treats a new subject.",
				split, len(shared), names.List(shared[:min(len(shared), examples)])))
		}
	}
	noteShared(testSide, "test")
	noteShared(validationSide, "validation")
	return notes
}

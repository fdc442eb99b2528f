package folder

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

var (
	splitWords = map[string]dataset.Split{
		"train": dataset.Train, "training": dataset.Train,
		"val": dataset.Validation, "valid": dataset.Validation, "validate": dataset.Validation,
		"validation": dataset.Validation, "dev": dataset.Validation,
		"test": dataset.Test, "testing": dataset.Test, "eval": dataset.Test, "evaluation": dataset.Test,
		"holdout": dataset.Test, "heldout": dataset.Test,
	}
	// splitNumbers are those of CelebA and Waterbirds.
	splitNumbers = map[string]dataset.Split{"0": dataset.Train, "1": dataset.Validation, "2": dataset.Test}
	// splitHeaders give the split, whatever their cells hold.
	splitHeaders = []string{"split", "partition"}
	// possibleSplitHeaders, and any header with "split" in it, give the split if their cells are splitWords.
	possibleSplitHeaders = []string{"set", "subset", "dataset", "data_set", "usage", "phase", "stage", "fold", "mode"}
	// flagHeaders are columns of yes and no, with the split that each answer means.
	flagHeaders = map[string]struct{ yes, no dataset.Split }{
		"is_train":        {yes: dataset.Train, no: dataset.Test},
		"is_training":     {yes: dataset.Train, no: dataset.Test},
		"is_training_img": {yes: dataset.Train, no: dataset.Test},
		"is_test":         {yes: dataset.Test, no: dataset.Train},
	}
)

func isSplitWord(name string) bool {
	_, found := splitWords[strings.ToLower(name)]
	return found
}

func mark(item *dataset.Item, split dataset.Split) {
	item.Test = split == dataset.Test
	item.Validation = split == dataset.Validation
}

// splitColumn is the column that gives each image's split.
type splitColumn struct {
	index   int
	header  string
	numbers map[string]bool // the splitNumbers that have been read
}

// chooseSplitColumn returns nil if no column gives the split. declared is the one that dataset.json gives, or "".
// taken lists the columns that are in use for something else.
func chooseSplitColumn(table *labels.Table, declared string, taken []int) (*splitColumn, error) {
	column := func(k int) *splitColumn {
		return &splitColumn{index: k, header: table.Header[k], numbers: map[string]bool{}}
	}
	if declared == noSplit {
		return nil, nil
	}
	if declared != "" {
		k, err := table.Index(declared)
		return column(k), err
	}
	for _, name := range splitHeaders {
		if !table.Has(name) {
			continue
		}
		k, err := table.Index(name)
		if err != nil || !slices.Contains(taken, k) {
			return column(k), err
		}
	}
	var found []*splitColumn
	for k := range table.Header {
		if !slices.Contains(taken, k) && looksLikeSplit(table, k) {
			found = append(found, column(k))
		}
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf(`%s: both %q and %q may give the split. Say which does in a dataset.json: {"split": %[2]q}`,
		table.Path, found[0].header, found[1].header)
}

func looksLikeSplit(table *labels.Table, k int) bool {
	header := names.Fold(table.Header[k])
	if _, isFlag := flagHeaders[header]; isFlag {
		return true
	}
	if !slices.Contains(possibleSplitHeaders, header) && !strings.Contains(header, "split") {
		return false
	}
	found := false
	for _, row := range table.Head {
		cell := row.Cell(k)
		isWord := isSplitWord(cell)
		if !isWord && cell != "" && cell != table.Header[k] {
			return false
		}
		found = found || isWord
	}
	return found
}

// parse reads a cell that is not empty.
func (c *splitColumn) parse(cell string) (dataset.Split, error) {
	text := strings.TrimSuffix(strings.ToLower(cell), ".0")
	if split, found := splitWords[text]; found {
		return split, nil
	}
	if flag, isFlag := flagHeaders[names.Fold(c.header)]; isFlag {
		yes, ok := labels.Answer(text)
		switch {
		case !ok:
			return "", fmt.Errorf("%s is %.40q, and must be yes or no", c.header, cell)
		case yes:
			return flag.yes, nil
		}
		return flag.no, nil
	}
	if split, found := splitNumbers[text]; found {
		c.numbers[text] = true
		return split, nil
	}
	return "", fmt.Errorf("the split is %.40q, and must be train, validation or test, or 0, 1 or 2 for those", cell)
}

// check refuses numbers that may follow another convention than splitNumbers, such as 1 for training.
func (c *splitColumn) check() error {
	if len(c.numbers) > 0 && !c.numbers["0"] || c.numbers["1"] && !c.numbers["2"] {
		return errors.New("the split is numbered, but not 0, 1 and 2, so it is unclear which images are for testing: " +
			"write train, validation and test in place of the numbers")
	}
	return nil
}

// folderWords may stand beside a split's word in the name of a folder, as in test_images.
var folderWords = []string{"image", "images", "img", "imgs", "data", "set", "split", "input", "photos"}

// doubtfulSplitWords also name other things, as in the classes valid and invalid, or the devices dev1 and dev2.
var doubtfulSplitWords = []string{"valid", "dev"}

// wordBoundary matches where two words meet in a name such as TestImages or testA.
var wordBoundary = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// splitOfFolder returns the split that a folder is named for, or "". In a name such as test_tube, the
// other words may change the meaning: certain is then false.
func splitOfFolder(name string) (split dataset.Split, certain bool) {
	certain = true
	name = strings.ToLower(wordBoundary.ReplaceAllString(name, "$1 $2"))
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		its, isSplit := splitWords[strings.TrimSuffix(word, "set")]
		switch {
		case !isSplit:
			certain = certain && slices.Contains(folderWords, word)
		case split != "" && its != split: // such as train_test_data
			return "", false
		default:
			split = its
			certain = certain && !slices.Contains(doubtfulSplitWords, word)
		}
	}
	return split, certain
}

// splitsByFolder returns the split of each path by its outermost folder that is named for one, or "" for a path
// with no such folder. It returns nil if the folders do not divide the paths.
func splitsByFolder(dirs []string) []dataset.Split {
	splitOfDir := map[string]dataset.Split{}
	for _, dir := range dirs {
		splitOfDir[dir] = ""
	}
	// seg_test or valid is a split if another folder, such as seg_train, is for training.
	trustUncertain := false
	for dir := range splitOfDir {
		for name := range strings.SplitSeq(dir, "/") {
			split, _ := splitOfFolder(name)
			trustUncertain = trustUncertain || split == dataset.Train
		}
	}
	seen := map[dataset.Split]bool{}
	for dir := range splitOfDir {
		for name := range strings.SplitSeq(dir, "/") {
			if split, certain := splitOfFolder(name); split != "" && (certain || trustUncertain) {
				splitOfDir[dir] = split
				break
			}
		}
		seen[splitOfDir[dir]] = true
	}
	if len(seen) < 2 {
		return nil
	}
	splits := make([]dataset.Split, len(dirs))
	for i, dir := range dirs {
		splits[i] = splitOfDir[dir]
	}
	return splits
}

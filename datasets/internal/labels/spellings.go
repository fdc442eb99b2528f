package labels

import (
	"maps"
	"slices"

	"cfrlab/internal/names"
)

// Spellings collects the words of a column. Cells that differ only in letter case and spaces are one word.
// The zero value is empty, and nothing that it returns depends on the order in which cells are added.
type Spellings struct {
	counts map[string]int    // of each spelling
	usual  map[string]string // for each folded word, its commonest spelling, or the least of those that tie
}

// Add counts a cell.
func (s *Spellings) Add(cell string) {
	if s.counts == nil {
		s.counts = map[string]int{}
		s.usual = map[string]string{}
	}
	spelling := names.SingleSpaced(cell)
	s.counts[spelling]++
	folded := names.FoldWord(spelling)
	usual, seen := s.usual[folded]
	if !seen || s.counts[spelling] > s.counts[usual] || s.counts[spelling] == s.counts[usual] && spelling < usual {
		s.usual[folded] = spelling
	}
}

// Usual returns the commonest spelling of a cell's word, or "" if it was never added.
func (s *Spellings) Usual(cell string) string { return s.usual[names.FoldWord(cell)] }

// Words lists each word once, by its commonest spelling, in the order of the alphabet.
func (s *Spellings) Words() (words []string) {
	for _, folded := range slices.Sorted(maps.Keys(s.usual)) {
		words = append(words, s.usual[folded])
	}
	return words
}

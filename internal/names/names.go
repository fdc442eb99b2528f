// Package names looks up a name that a user has typed, and lists the valid ones if it is unknown. Start with [Find].
package names

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Find returns the position of name in known. Letter case matters only where
// it tells two names apart. what is the kind of thing, for the error.
func Find(what, name string, known []string) (int, error) {
	if i := slices.Index(known, name); i >= 0 {
		return i, nil
	}
	alike := func(k string) bool { return strings.EqualFold(k, strings.TrimSpace(name)) }
	if i := slices.IndexFunc(known, alike); i >= 0 && !slices.ContainsFunc(known[i+1:], alike) {
		return i, nil
	}
	return 0, fmt.Errorf("unknown %s %q: the known ones are %s", what, name, List(known))
}

var separators = strings.NewReplacer(" ", "_", "-", "_", "\u00a0", "_")

// Fold returns a name in lower case, with underscores for spaces and hyphens, so that "Is Wet" equals "is_wet".
func Fold(name string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(name))) }

// SingleSpaced returns text with one plain space between its words, and none around them.
func SingleSpaced(text string) string {
	if !strings.ContainsFunc(text, unicode.IsSpace) {
		return text
	}
	return strings.Join(strings.Fields(text), " ")
}

// FoldWord returns a value of a category in lower case and [SingleSpaced], so that "Half  Left" equals "half left".
func FoldWord(word string) string { return strings.ToLower(SingleSpaced(word)) }

// CheckWords refuses the values of a category if one is empty, or if two are the same under [FoldWord].
func CheckWords(words []string) error {
	seen := map[string]bool{}
	for _, word := range words {
		folded := FoldWord(word)
		if folded == "" {
			return errors.New("one of its words is empty")
		}
		if seen[folded] {
			return fmt.Errorf("it has the word %q twice: letter case and spaces do not tell words apart", word)
		}
		seen[folded] = true
	}
	return nil
}

// List joins names for a message, cutting a long list short.
func List(names []string) string {
	const maxListed = 64
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

// Package names looks up a name that a user has typed, and lists the valid ones if it is unknown. Start with [Find].
package names

import (
	"fmt"
	"slices"
	"strings"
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

// List joins names for a message, cutting a long list short.
func List(names []string) string {
	const maxListed = 64
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

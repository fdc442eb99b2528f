package dag

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// cleanName joins the words of a name with single spaces, and composes its accents.
func cleanName(name string) (string, error) {
	name = norm.NFC.String(strings.Join(strings.Fields(name), " "))
	if name == "" {
		return "", errors.New("a variable has no name")
	}
	if !utf8.ValidString(name) || strings.ContainsFunc(name, isNotText) {
		return "", fmt.Errorf("the name %.40q holds a character that is not text", name)
	}
	return name, nil
}

func isNotText(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError || r == '\ufeff' }

// isPlainName reports whether a name has only letters, digits, underscores and full stops.
// Such a name never needs quotes in the native format.
func isPlainName(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
	})
}

func isInteger(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func allIntegers(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !isInteger(text) })
}

// notation is punctuation that means something in some way of writing graphs.
type notation struct {
	pattern *regexp.Regexp
	meaning string // completes the sentence "x is not read as a name, because it ..."
}

func newNotation(pattern, meaning string) notation {
	return notation{pattern: regexp.MustCompile(pattern), meaning: meaning}
}

// unicodeArrows is the ranges of arrows in Unicode, for a character class.
const unicodeArrows = `\x{2190}-\x{21ff}\x{2794}-\x{27bf}\x{27f0}-\x{27ff}\x{2900}-\x{297f}\x{2b00}-\x{2b0d}\x{2b95}` +
	`▶▷▸►◀◁◂◄⊣⊢`

// graphNotations may be in no unquoted name. Other punctuation may: CD4+, x[1], p44/42, age>65 and
// hair-colour are all names.
var graphNotations = []notation{
	newNotation(`[\p{Pd}−=~.]>|<[\p{Pd}−~]|[<>]=?([^=\d]|$)|^[^\pL]+[<>]|[—―`+unicodeArrows+`]|^[\p{Pd}−]|-\.$`,
		"looks like an arrow other than -> and <- (word processors turn -- into a dash)"),
	newNotation(`^@|@$`, "has the @ of a partly directed edge, and "+oneDirectionNeeded),
	newNotation("^['‘’]|[`“”„«»]", `has quotes other than straight double ones, "like these"`),
	newNotation(`~`, "has the ~ of an R formula"),
	newNotation(`\||[，、；：;]|:($|[-.\d])|^[:&+=]`, "holds a separator"),
	newNotation(`^[^\[({]*[\pL\pN]\+\pL[\pL\pN_.]*$`, "could be two names joined by +"),
	newNotation(`(^|[^_^])\{`, "has the brace of a group"),
	newNotation(`\[[^\]]*=|[\[(=][-+−]?\d*\.\d+[\])]?$|\.\d+\*|\*[-+−]?\d*\.\d|^(weight|beta|coef)=`,
		"seems to hold a weight or an attribute"),
	newNotation(`^(//|/\*|%%)`, "looks like a comment, and comments start with #"),
	newNotation(`[\x{200b}\x{200e}\x{200f}\x{2060}\x{ad}]`, "holds an invisible character"),
	newNotation(`^[^\pL\pN\p{So}]*$`, "has no letter or digit"),
}

func notAName(text, meaning string) error {
	return fmt.Errorf("%.60q is not read as a name, because it %s; if it is a name, put it in double quotes",
		text, meaning)
}

// checkUnquotedName refuses text that is more likely a piece of some graph notation than a variable's name.
func checkUnquotedName(name string) error {
	if isPlainName(name) {
		return nil
	}
	for _, n := range graphNotations {
		if n.pattern.MatchString(name) {
			return notAName(name, n.meaning)
		}
	}
	for _, pair := range []string{"()", "[]", "{}"} {
		if strings.Count(name, pair[:1]) != strings.Count(name, pair[1:]) {
			return notAName(name, "has a bracket without its partner")
		}
	}
	return nil
}

// checkLetterCase refuses two names that differ only in letter case. Smile and smile are likely a slip.
// Names of one or two letters are left alone, since X and x are often two symbols.
func (b *builder) checkLetterCase() error {
	const longestSymbol = 2
	spellings := map[string]string{} // by the name in lower case
	for _, name := range b.names {
		lower := strings.ToLower(name)
		if lower == name || utf8.RuneCountInString(name) <= longestSymbol {
			continue
		}
		other := spellings[lower]
		if b.has(lower) {
			other = lower
		}
		if other != "" {
			return fmt.Errorf("%s and %s differ only in letter case: "+
				"spell them alike if they are one variable, and apart if not", other, name)
		}
		spellings[lower] = name
	}
	return nil
}

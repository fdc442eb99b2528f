package exercise

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"cfrlab/lib/dag"
)

// near allows half a percent, so that an answer may be rounded to three digits.
func near(got, want float64) bool {
	const relative, absolute = 0.005, 1e-9
	return math.Abs(got-want) <= relative*math.Abs(want)+absolute
}

func wrongKind(wanted string, answer any) error {
	if reflect.TypeOf(answer).Kind() == reflect.Func {
		return fmt.Errorf("the answer must be %s, but it is a %T", wanted, answer)
	}
	return fmt.Errorf("the answer must be %s, but it is the %T %#[2]v", wanted, answer)
}

const wholeDivision = " In Go, dividing whole numbers drops the fraction, so 1/2 is 0: write 1.0/2."

// number takes a number of any type.
func number(want float64) judge {
	return func(answer any) (string, error) {
		value := reflect.ValueOf(answer)
		if !value.CanInt() && !value.CanUint() && !value.CanFloat() {
			return "", wrongKind("a number", answer)
		}
		got := value.Convert(reflect.TypeFor[float64]()).Float()
		if near(got, want) {
			return "", nil
		}
		fault := fmt.Sprintf("Your answer is %.6g.", got)
		if got == 0 || got == math.Trunc(want) {
			fault += wholeDivision
		}
		return fault, nil
	}
}

// word takes a word in any letter case.
func word(want string) judge {
	return func(answer any) (string, error) {
		got, isText := answer.(string)
		if !isText {
			return "", wrongKind("a word in quotes", answer)
		}
		if strings.EqualFold(strings.TrimSpace(got), want) {
			return "", nil
		}
		return fmt.Sprintf("Your answer is %q.", got), nil
	}
}

// graph takes the text of a graph that passes a test.
func graph(passes func(*dag.Graph) (bool, error)) judge {
	return func(answer any) (string, error) {
		text, isText := answer.(string)
		if !isText {
			return "", wrongKind("the text of a graph, in quotes", answer)
		}
		g, err := dag.Parse(text)
		if err != nil {
			return "", err
		}
		right, err := passes(g)
		if right || err != nil {
			return "", err
		}
		return fmt.Sprintf("Your answer is %q.", strings.TrimSpace(text)), nil
	}
}

// example is what a function must return for some arguments.
type example struct{ arguments, want []float64 }

// function takes a function of the type F, and tries it on examples. call passes it the arguments of one.
func function[F any](call func(f F, arguments []float64) []float64, examples ...example) judge {
	return func(answer any) (string, error) {
		f, fits := answer.(F)
		if !fits {
			return "", wrongKind(fmt.Sprintf("a %T", f), answer)
		}
		for _, e := range examples {
			if got := call(f, e.arguments); !slices.EqualFunc(got, e.want, near) {
				return fmt.Sprintf("For (%s) your function returns %s.", list(e.arguments), list(got)), nil
			}
		}
		return "", nil
	}
}

func list(values []float64) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprintf("%.6g", value)
	}
	return strings.Join(texts, ", ")
}

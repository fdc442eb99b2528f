// Package exercise checks a reader's answers to the course's exercises, without showing the solutions.
package exercise

import (
	"errors"
	"fmt"
	"html"
	"maps"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/names"
)

// question is an exercise. judge returns an error for an answer of the wrong kind.
type question struct {
	hint  string
	judge func(answer any) (right bool, err error)
}

// Result is what is said of an answer.
type Result struct {
	Right    bool
	text     string
	required bool
}

// IDs lists the exercises.
func IDs() []string { return slices.Sorted(maps.Keys(questions)) }

// Check judges the answer to an exercise such as "3.1". A nil answer is none yet.
func Check(id string, answer any) Result {
	if _, err := names.Find("exercise", id, IDs()); err != nil {
		return Result{text: err.Error(), required: true}
	}
	say := func(right bool, text string) Result {
		return Result{Right: right, text: "Exercise " + id + ": " + text}
	}
	if answer == nil {
		return say(false, "put your answer in place of nil, and run the cell.")
	}
	switch right, err := questions[id].judge(answer); {
	case err != nil:
		return say(false, err.Error()+".")
	case right:
		return say(true, "✓ right.")
	}
	return say(false, "✗ not yet. "+questions[id].hint)
}

// Required makes any but a right answer fail its cell.
func (r Result) Required() Result {
	r.required = true
	return r
}

// Err is set for an exercise that does not exist, and by [Result.Required].
func (r Result) Err() error {
	if r.required && !r.Right {
		return errors.New(r.text)
	}
	return nil
}

func (r Result) String() string { return r.text }

// HTML is the result for a notebook.
func (r Result) HTML() string {
	colour := "#8c959f"
	if r.Right {
		colour = "#009e73"
	}
	return fmt.Sprintf(`<p class="tex2jax_ignore mathjax_ignore" style="padding-left:.8em;border-left:4px solid %s">%s</p>`, colour, html.EscapeString(r.text))
}

func near(got, want float64) bool { return math.Abs(got-want) <= 0.005*math.Abs(want)+1e-9 }

// of is a question whose answer has the type T.
func of[T any](hint string, right func(T) (bool, error)) question {
	return question{hint, func(answer any) (bool, error) {
		typed, is := answer.(T)
		if !is {
			return false, fmt.Errorf("the answer must be a %T, not a %T", typed, answer)
		}
		return right(typed)
	}}
}

// number takes an answer that is right to within half a percent.
func number(want float64, hint string) question {
	q := of(hint, func(got float64) (bool, error) { return near(got, want), nil })
	return question{hint, func(answer any) (bool, error) {
		if whole, is := answer.(int); is {
			answer = float64(whole)
		}
		return q.judge(answer)
	}}
}

func word(want, hint string) question {
	return of(hint, func(got string) (bool, error) { return strings.EqualFold(strings.TrimSpace(got), want), nil })
}

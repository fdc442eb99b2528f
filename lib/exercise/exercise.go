// Package exercise checks a reader's answers to the course's exercises, without showing the solutions.
//
// Read exercise.go first. questions.go lists the exercises, and answers.go has the kinds of answer that they take.
package exercise

import (
	"errors"
	"fmt"
	"html"
	"maps"
	"slices"

	"cfrlab/internal/names"
)

// question is an exercise.
type question struct {
	hint  string
	judge judge
}

// judge says what is wrong with an answer, or returns "" if it is right.
// An error means that the answer is not of the kind that was asked for.
type judge func(answer any) (fault string, err error)

// Result is what is said of an answer.
type Result struct {
	Right    bool
	text     string
	required bool
}

// IDs lists the exercises.
func IDs() []string { return slices.Sorted(maps.Keys(questions)) }

// Blank stands where the reader has yet to put an answer.
var Blank any

// Check judges the answer to an exercise such as "3.1".
func Check(id string, answer any) Result {
	known := IDs()
	i, err := names.Find("exercise", id, known)
	if err != nil {
		return Result{text: err.Error(), required: true}
	}
	q := questions[known[i]]
	start := "Exercise " + known[i] + ": "
	if answer == nil {
		return Result{text: start + "put your answer in place of exercise.Blank, and run the cell."}
	}
	fault, err := q.judge(answer)
	switch {
	case err != nil:
		return Result{text: start + err.Error() + "."}
	case fault != "":
		return Result{text: start + "✗ not yet. " + fault + " " + q.hint}
	}
	return Result{Right: true, text: start + "✓ right."}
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
	const grey, green = "#8c959f", "#009e73"
	const paragraph = `<p class="tex2jax_ignore mathjax_ignore" ` +
		`style="padding-left:.8em;border-left:4px solid %s">%s</p>`
	colour := grey
	if r.Right {
		colour = green
	}
	return fmt.Sprintf(paragraph, colour, html.EscapeString(r.text))
}

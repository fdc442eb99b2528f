package exercise

import (
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

type attempt struct {
	id     string
	answer any
	says   string
}

func TestAWrongAnswerIsShown(t *testing.T) {
	for _, a := range []attempt{
		{id: "6.1", answer: 0, says: "Your answer is 0. In Go, dividing whole numbers drops the fraction"},
		{id: "11.1", answer: 6 / 5, says: "Your answer is 1. In Go"},
		{id: "1.2", answer: 17.5, says: "Your answer is 17.5. Abduct"},
		{id: "2.2", answer: "scmvae", says: `Your answer is "scmvae".`},
		{id: "2.2", answer: 3, says: "a word in quotes, but it is the int 3"},
		{id: "8.1", answer: "a -> b -> c", says: `Your answer is "a -> b -> c".`},
		{id: "8.1", answer: "a, c -> b", says: `Your answer is "a, c -> b".`},
		{id: "7.2", answer: "a -> b -> a", says: "cycle"},
		{id: "4.1", answer: func(v, _, f float64) float64 { return v * f }, says: "0.4) your function returns 80"},
		{id: "4.1", answer: func() {}, says: "float64) float64, but it is a func()"},
	} {
		result := Check(a.id, a.answer)
		testkit.Holds(t, result.String(), a.says)
		testkit.OK(t, result.Err())
		testkit.Fails(t, result.Required().Err(), a.says)
	}
}

func TestRightAnswersOfEveryKind(t *testing.T) {
	for _, a := range []attempt{
		{id: " 3.1", answer: float32(0.25)},
		{id: "11.2", answer: int64(591705)},
		{id: "2.2", answer: " VAE"},
		{id: "8.1", answer: "c -> b -> a"},
		{id: "2.1", answer: func(etaA, _, etaC, b float64) [3]float64 { return [3]float64{etaA, b, b/2 + etaC} }},
		{id: "5.2", answer: func(a, s, b, u float64) float64 { return (a-b)*(a-b) + (s-u)*(s-u) }},
	} {
		if result := Check(a.id, a.answer); !result.Right {
			t.Error(result)
		}
	}
}

func TestAnAnswerStaysText(t *testing.T) {
	if page := Check("2.2", "<b>").HTML(); strings.Contains(page, "<b>") {
		t.Error(page)
	}
}

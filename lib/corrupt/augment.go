package corrupt

import (
	"errors"
	"slices"

	"cfrlab/internal/names"
)

// papersGroup names [Papers] among the corruptions to train on.
const papersGroup = "papers"

// ForTraining returns the named corruptions to train on, each once and in a fixed order. Beside the names of
// [Named], it takes "generic" for [Generic] and "papers" for [Papers]. With no name, it returns none.
func ForTraining(wanted ...string) ([]Kind, error) {
	known := append([]Kind{Generic}, All()...)
	choices := append([]string{papersGroup, "all", "noise", Attack.Name}, Names(known)...)
	var chosen []string
	for _, name := range wanted {
		i, err := names.Find("corruption", name, choices)
		if err != nil {
			return nil, err
		}
		switch choices[i] {
		case Attack.Name:
			return nil, errors.New("a model cannot train on the attack, which needs a trained model to aim at")
		case papersGroup:
			chosen = append(chosen, Names(Papers())...)
		case Generic.Name:
			chosen = append(chosen, Generic.Name)
		default:
			chosen = append(chosen, Names(kindsFor(choices[i]))...)
		}
	}
	return slices.DeleteFunc(known, func(k Kind) bool { return !slices.Contains(chosen, k.Name) }), nil
}

// ShortNames names kinds as briefly as [ForTraining] allows: by their group, if they are one.
func ShortNames(kinds []Kind) []string {
	for _, group := range []string{papersGroup, "all", "noise"} {
		members, _ := ForTraining(group) // the name is known
		if slices.Equal(Names(kinds), Names(members)) {
			return []string{group}
		}
	}
	return Names(kinds)
}

// GaussianNoise is the name of the one corruption of [All] that [Generic] includes.
const GaussianNoise = "gaussian_noise"

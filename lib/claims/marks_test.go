package claims_test

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

func TestAMarkedVariableDecidesNoClaim(t *testing.T) {
	// do(b) is by far the more robust, as its ERS predicts.
	p := planted{models: []string{"scmvae"}, corruptions: noises, seeds: 3, seedSpread: 0.01, truth: ratioOfB(0.1)}
	for _, c := range []struct {
		tracking float64
		want     verdict.Verdict
	}{{tracking: 0.99, want: supported}, {tracking: -0.24, want: inconclusive}} {
		s := p.study(t, 0)
		s.Cards[1].Tracks = []results.Tracking{{Variable: "b", Correlation: c.tracking}}
		s.Cards[1].Effects = []results.Effect{{Variable: "b"}}
		all := judged(t, s)
		for _, id := range []string{"C1", "C2"} {
			if all[id].Verdict != c.want {
				t.Errorf("with a tracking of %v, %s is %+v", c.tracking, id, all[id].Judgement)
			}
		}
		if c.want == inconclusive {
			testkit.Holds(t, s.ClaimTable().String(), "marked ratios decide nothing (in scmvae, b: not learned)")
			testkit.Holds(t, s.PartTable().String(), "do(b) / do(a) (in scmvae, b: not learned)")
		}
	}
}

func TestAMarkedModelNeverBeatsItsTwin(t *testing.T) {
	lowIfCausal := func(r results.Row) float64 { return map[string]float64{"scmvae": 0.1, "vae": 1}[r.Model] }
	s := planted{models: []string{"scmvae", "vae"}, corruptions: noises, seeds: 2, truth: lowIfCausal}.study(t, 0)
	judged(t, s)
	testkit.Holds(t, s.TwinTable().String(), "4 of 4 corruptions")
	s.Cards[0].Collapsed = true
	judged(t, s)
	testkit.Holds(t, s.TwinTable().String(), "scmvae (collapsed)", "none, as it is marked")
	if twins := s.Summary().AgainstTwins[0]; twins.Wins != 0 || len(twins.Marks) != 1 {
		t.Errorf("%+v", twins)
	}
}

func TestClaimsAreJudgedOverSubjects(t *testing.T) {
	p := planted{models: []string{"scmvae"}, corruptions: noises, seeds: 3, truth: ratioOfB(0.1)}
	for _, subjects := range []int{1, 5} {
		s := p.study(t, 0)
		s.Subjects = make([][]int, subjects)
		for i := range images {
			s.Subjects[i%subjects] = append(s.Subjects[i%subjects], i)
		}
		c2 := judged(t, s)["C2"]
		if subjects == 1 {
			testkit.Holds(t, string(c2.Verdict)+c2.Reason, "inconclusive", "one subject")
		} else if c2.Verdict != supported || c2.Parts[0].Comparisons[0].Raw.Subjects != subjects {
			t.Errorf("%+v", c2)
		}
	}
}

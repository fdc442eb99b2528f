//go:build training

package hypothesis_test

import "testing"

func TestLevelAndPowerOnTrainingLabelsWithCategories(t *testing.T) {
	checkLevelAndPower(t, withCategories)
}

func TestLevelAndPowerOnTrainingLabelsWithSubjects(t *testing.T) { checkLevelAndPower(t, withSubjects) }

func TestTrainingLabelsLeadToTheMissingEdges(t *testing.T) {
	for _, mixed := range []bool{false, true} {
		for _, missing := range []int{1, 2} {
			r := measureRecovery(t, *trials, missing, mixed)
			t.Logf("mixed kinds %v, %d missing, of %d graphs: %+v", mixed, missing, *trials, r)
			if r.trueListed < r.failed*2/3 || r.failed < *trials*2/3 {
				t.Errorf("mixed kinds %v, %d missing: the true edges are suggested too seldom", mixed, missing)
			}
		}
	}
}

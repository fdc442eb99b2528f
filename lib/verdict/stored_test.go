package verdict

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"cfrlab/internal/testkit"
)

// storedStudy is the part of summary.json that holds the claims.
type storedStudy struct {
	N      int
	Claims []struct {
		ID    string
		Parts []storedPart
	}
}

type storedPart struct {
	Name        string
	Raw, Scaled Verdict
	Comparisons []struct{ Raw, Scaled *Contrast }
}

// restore works out what JSON does not keep of a contrast, from its ratios by seed and its interval over images.
func restore(c *Contrast, images int) *Contrast {
	for _, ratio := range c.BySeed {
		c.logRatios = append(c.logRatios, math.Log(ratio))
	}
	c.imageReach = [2]float64{math.Log(c.Ratio / c.Images[0]), math.Log(c.Images[1] / c.Ratio)}
	c.seeds = len(c.BySeed)
	c.independent = float64(images)
	return c
}

func TestTheRuleGivesTheVerdictsOfTheFindings(t *testing.T) {
	paths := testkit.Must(filepath.Glob("../../findings/*/summary.json"))
	if len(paths) == 0 {
		t.Fatal("there are no findings")
	}
	for _, path := range paths {
		var study storedStudy
		testkit.OK(t, json.Unmarshal(testkit.Must(os.ReadFile(path)), &study))
		for _, claim := range study.Claims {
			family := 0
			for _, part := range claim.Parts {
				family += len(part.Comparisons)
			}
			rule := func(contrasts ...*Contrast) Verdict { return Lower(family, contrasts...) }
			if claim.ID == "C1" {
				rule = Differ
			}
			for _, part := range claim.Parts {
				raw, scaled := restorePart(t, part, study.N)
				if rule(raw...) != part.Raw || rule(scaled...) != part.Scaled {
					t.Errorf("%s, %s, %s: %s and %s", path, claim.ID, part.Name, rule(raw...), rule(scaled...))
				}
			}
		}
	}
}

// restorePart also checks each raw interval against the stored one.
func restorePart(t *testing.T, part storedPart, images int) (raw, scaled []*Contrast) {
	for _, comparison := range part.Comparisons {
		raw = append(raw, restore(comparison.Raw, images))
		scaled = append(scaled, restore(comparison.Scaled, images))
		for k, end := range comparison.Raw.intervalAt(Level).ends() {
			testkit.Near(t, part.Name, end/comparison.Raw.Interval[k], 1, 1e-9)
		}
	}
	return raw, scaled
}

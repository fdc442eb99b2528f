package verdict

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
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

func TestTheRuleGivesTheVerdictsOfTheFindings(t *testing.T) {
	for _, path := range []string{"../../findings/pendulum-inception.zip", "../../findings/morpho-mnist.zip"} {
		archive := testkit.Must(zip.OpenReader(path))
		var study storedStudy
		testkit.OK(t, json.Unmarshal(testkit.Must(fs.ReadFile(archive, "summary.json")), &study))
		testkit.OK(t, archive.Close())
		bootstrap := NewBootstrap(study.N)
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
				raw, scaled := restorePart(t, part, bootstrap)
				if rule(raw...) != part.Raw || rule(scaled...) != part.Scaled {
					t.Errorf("%s, %s, %s: %s and %s", path, claim.ID, part.Name, rule(raw...), rule(scaled...))
				}
			}
		}
	}
}

// restorePart also checks each raw interval against the stored one.
func restorePart(t *testing.T, part storedPart, b *Bootstrap) (raw, scaled []*Contrast) {
	for _, comparison := range part.Comparisons {
		raw = append(raw, b.restore(comparison.Raw))
		scaled = append(scaled, b.restore(comparison.Scaled))
		for k, end := range b.Widened(comparison.Raw, 1) {
			testkit.Near(t, part.Name, end/comparison.Raw.Interval[k], 1, 1e-9)
		}
	}
	return raw, scaled
}

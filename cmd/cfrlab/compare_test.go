package main

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/compare"
)

const smallGrid = " --dataset scene --images 8 --kind fog,shot_noise --severity 2"

func TestModelsAndTheirStudiesCompareAlike(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "10")
	together := decode[compare.Comparison](t, "compare causalvae SCMVAE --json --out both"+smallGrid)
	succeed(t, "study --out one --model scmvae"+smallGrid)
	if pair := together.Pairs[0]; pair.First != "causalvae" || pair.Counterfactuals.Overall.Interval == nil {
		t.Errorf("%+v", pair)
	}
	for _, studies := range []string{"both", "both/summary.json:causalvae one/summary.json", "both:CausalVAE one"} {
		apart := decode[compare.Comparison](t, "compare --json "+studies)
		if !reflect.DeepEqual(apart.Pairs, together.Pairs) {
			t.Errorf("compare %s: %+v", studies, apart.Pairs)
		}
	}
	testkit.Holds(t, succeed(t, "compare both:scmvae one"), "scmvae in both", "1 (1 to 1)", "cannot be told apart")
	succeed(t, "compare both --out both")
	testkit.Holds(t, read("both/tables/ratios.tex")+read("both/tables/robustness.tex"), "Ratios", "lower is more")
	fails(t, "compare both:scmvae one --out both", "comparison.json", "--force")

	succeed(t, "study --from one --out few --images 6")
	fails(t, "compare one few", "N: 8, against 6", "cfrlab study --from few --out NEW --images 8")
	succeed(t, "study --from few --out alike --images 8")
	succeed(t, "compare one alike")
}

func TestCompareRefusesBeforeAnyWork(t *testing.T) {
	fixture := testkit.Must(filepath.Abs("testdata/format1/study"))
	workspace(t)
	testkit.OK(t, os.CopyFS("old", os.DirFS(fixture)))
	testkit.OK(t, os.CopyFS("a:b", os.DirFS(fixture)))
	testkit.Holds(t, succeed(t, "compare old a:b:scmvae"), "no intervals", "cfrlab study --from old --out NEW")

	write(t, "out/figures/ratios-on-counterfactuals-by-corruption.svg", "mine")
	fails(t, "compare scmvae dear --out out", "by-corruption.svg", "--force")
	fails(t, "compare scmvae SCMVAE", "two models")
	fails(t, "compare old", "not 1")
	fails(t, "compare old scmvae", "study --from old --model scmvae")
	fails(t, "compare old gone", "no study gone")
	fails(t, "compare old a:b --images 5", "--images", "measured already")
	fails(t, "compare old:dear a:b", `"dear"`, "scmvae")
	if stored := testkit.Must(filepath.Glob(os.Getenv("CFRLAB_STORE") + "/*")); len(stored) > 0 {
		t.Errorf("work was done: %v", stored)
	}
}

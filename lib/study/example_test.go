package study_test

import (
	"context"
	"fmt"
	"testing"

	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/models"
	"cfrlab/lib/nb"
	"cfrlab/lib/study"
)

func TestMain(m *testing.M) { testkit.ScratchStore(m) }

func ExampleRun() {
	data := nb.Must(scene.New(nb.Must(dag.Parse("a -> b : 0.8")), 1))
	s := nb.Must(study.Run(context.Background(), study.Config{
		Train: models.Config{Data: data, Steps: 50}, Images: 20, Corruptions: nb.Must(corrupt.Named("noise")),
	}))
	fmt.Println(s.Interventions, len(s.Rows), s.Summary().Claims[1].Verdict)
	// Output:
	// [a b none] 60 inconclusive
}

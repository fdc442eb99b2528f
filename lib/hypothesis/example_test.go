package hypothesis_test

import (
	"context"
	"fmt"

	"cfrlab/datasets/scene"
	"cfrlab/lib/dag"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/nb"
)

func ExampleTest() {
	data := nb.Must(scene.New(nb.Must(dag.Parse("a -> b : 0.8")), 1))
	unrelated := nb.Must(hypothesis.Parse("unrelated", "a, b"))
	tests := nb.Must(hypothesis.Test(context.Background(), data, unrelated))
	fmt.Println(tests.Verdicts[0].Outcome())
	// Output:
	// fails 1 of 1 tests
}

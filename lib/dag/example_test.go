package dag_test

import (
	"fmt"

	"cfrlab/lib/dag"
	"cfrlab/lib/nb"
)

func ExampleParse() {
	g := nb.Must(dag.Parse("rain, sprinkler -> wet : 0.7"))
	fmt.Println(g.Names(), g.Edges())
	// Output:
	// [rain sprinkler wet] [{rain wet 0.7} {sprinkler wet 0.7}]
}

package graphs_test

import (
	"fmt"

	"cfrlab/datasets/graphs"
	"cfrlab/lib/nb"
)

func ExampleBuiltin() {
	fmt.Println(nb.Must(graphs.Builtin("celeba-beard")).Names())
	// Output:
	// [age gender bald beard]
}

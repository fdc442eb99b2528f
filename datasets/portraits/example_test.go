package portraits_test

import (
	"fmt"

	"cfrlab/datasets/graphs"
	"cfrlab/datasets/portraits"
	"cfrlab/lib/nb"
)

func ExampleNew() {
	graph := nb.Must(graphs.Builtin("celeba-beard"))
	data := nb.Must(portraits.New(portraits.DefaultNoise, graph))
	fmt.Println(data.Info().Names(), data.Item(7).Subject)
	// Output:
	// [gender age bald beard] p001
}

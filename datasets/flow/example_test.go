package flow_test

import (
	"fmt"

	"cfrlab/datasets/flow"
	"cfrlab/lib/nb"
)

func ExampleNew() {
	fmt.Println(nb.Must(flow.New(0)).Len())
	// Output:
	// 8100
}

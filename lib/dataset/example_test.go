package dataset_test

import (
	"fmt"

	"cfrlab/datasets/pendulum"
	"cfrlab/lib/dataset"
	"cfrlab/lib/nb"
)

func ExampleFromRaw() {
	fmt.Println(nb.Must(dataset.FromRaw(nb.Must(pendulum.New(1)), dataset.Do{"light": 120})))
	// Output:
	// do(light = 0.5)
}

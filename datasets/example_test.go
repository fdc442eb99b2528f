package datasets_test

import (
	"fmt"

	"cfrlab/datasets"
	"cfrlab/lib/nb"
)

func ExampleOpen() {
	info := nb.Must(datasets.Open("flow", datasets.Options{})).Info() // or a folder
	fmt.Println(info.Names(), info.W)
	// Output:
	// [ball_size water_height flow hole] 96
}

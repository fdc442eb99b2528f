package backend_test

import (
	"fmt"

	"cfrlab/lib/backend"
)

func ExampleName_Resolve() {
	fmt.Println(backend.Name("GO").Resolve())
	_, err := backend.Name("tpu").Resolve()
	fmt.Println(err)
	// Output:
	// go <nil>
	// unknown backend "tpu": the known ones are cuda, cuda-tf32, cpu, go
}

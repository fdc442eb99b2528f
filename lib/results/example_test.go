package results_test

import (
	"context"
	"fmt"
	"os"

	"cfrlab/lib/nb"
	"cfrlab/lib/results"
)

func ExampleRead() {
	s := nb.Must(results.Read(context.Background(), os.DirFS("../../findings/pendulum")))
	fmt.Println(len(s.Rows), "rows of", s.Describe())
	// Output:
	// 5520 rows of pendulum, quick profile, tuned features, N = 500, c = 0
}

package results_test

import (
	"context"
	"fmt"

	"cfrlab/findings"
	"cfrlab/lib/nb"
	"cfrlab/lib/results"
)

func ExampleRead() {
	folder := nb.Must(findings.Files("pendulum-inception")) // for a study of your own, os.DirFS("results")
	s := nb.Must(results.Read(context.Background(), folder))
	fmt.Println(len(s.Rows), "rows of", s.Describe())
	// Output:
	// 552 rows of pendulum, quick profile, inception features, N = 50, c = 0
}

package findings_test

import (
	"context"
	"fmt"

	"cfrlab/findings"
	"cfrlab/lib/nb"
)

func ExampleOpen() {
	s := nb.Must(findings.Open(context.Background(), "pendulum"))
	for _, claim := range s.Summary().Claims {
		if claim.ID == "C5" {
			fmt.Println(claim.Verdict, s.Seeds)
		}
	}
	// Output:
	// contradicted [3 4 5 6 7 8]
}

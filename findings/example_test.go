package findings_test

import (
	"context"
	"fmt"

	"cfrlab/findings"
	"cfrlab/lib/nb"
)

func ExampleOpen() {
	s := nb.Must(findings.Open(context.Background(), "pendulum"))
	fmt.Println(s.Summary().Claims[4].ID, s.Seeds)
	// Output:
	// C5 [0 1 2]
}

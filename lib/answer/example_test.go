package answer_test

import (
	"context"
	"fmt"

	"cfrlab/findings"
	"cfrlab/lib/answer"
	"cfrlab/lib/nb"
)

func ExampleOf() {
	s := nb.Must(findings.Open(context.Background(), "morpho-mnist"))
	for _, finding := range answer.Of(s).Findings {
		fmt.Println(finding.Topic)
	}
	// Output:
	// Models
	// Interventions
	// Corruptions
	// Reconstructions
	// Quality
	// Limits
}

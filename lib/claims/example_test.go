package claims_test

import (
	"fmt"

	"cfrlab/findings"
	"cfrlab/lib/claims"
	"cfrlab/lib/nb"
)

func ExampleJudgeLambda1() {
	reports := nb.Must(findings.Margins()).Lambda1.Reports
	claim := claims.JudgeLambda1(reports).Claim
	fmt.Println(claim.ID, claim.Verdict)
	// Output:
	// C7 contradicted
}

package results

import "cfrlab/lib/verdict"

// DifferenceClaim is the ID of the claim that distances differ. Every other claim says which distance is lower.
const DifferenceClaim = "C1"

// Claim is one of the papers' claims, and what the study says of it.
type Claim struct {
	ID        string `json:"id"`
	Statement string `json:"claim"`
	Judgement
	// SeedsNeeded is the number of seeds that would decide an inconclusive claim, if its ratios stayed as they are.
	// It is 0 if more seeds would not.
	SeedsNeeded int `json:"seeds_needed,omitempty"`
	// Setting is what the verdict is conditional on.
	Setting string `json:"setting"`
	Parts   []Part `json:"parts"`
}

// Judgement is a verdict, with the verdicts that the raw and the scaled distances give by themselves.
type Judgement struct {
	Verdict verdict.Verdict `json:"verdict"`
	Raw     verdict.Verdict `json:"raw"`
	Scaled  verdict.Verdict `json:"scaled"`
	// Reason says why it is not tested or inconclusive, and what would decide it.
	Reason string `json:"reason,omitempty"`
}

// Part is a claim on one model, or on one pair of them.
type Part struct {
	Name string `json:"name"`
	Judgement
	Comparisons []Comparison `json:"comparisons"`
}

// Comparison is the ratio of the first's distance to the second's. A contrast is nil if either distance is 0.
type Comparison struct {
	First  string            `json:"first"`
	Second string            `json:"second"`
	Raw    *verdict.Contrast `json:"raw"`
	Scaled *verdict.Contrast `json:"scaled"`
	// Marks has those of the models and variables on either side. With any, the ratio decides nothing.
	Marks []string `json:"marks,omitempty"`
}

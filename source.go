// Package cfrlab measures and explains the robustness of causal generative
// models. The library is under lib, and the data sets under datasets.
package cfrlab

import "embed"

// Source is the library, the course and its example programs, so that an installed cfrlab binary can
// open the lab without the clone that it was built from.
//
//go:embed go.mod go.sum lib datasets examples/*.py findings internal notebooks/*.ipynb
var Source embed.FS

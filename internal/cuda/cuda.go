// Package cuda asks NVIDIA's driver whether this process has a card that the CUDA plugin can use.
// The driver knows of WSL2, of containers, of CUDA_VISIBLE_DEVICES and of what Slurm has handed out.
//
// Read cuda.go first. driver.go makes the calls.
package cuda

import (
	"errors"
	"fmt"
	"sync"
)

// What CUDA 13 needs. A version of CUDA is 1000 × major + 10 × minor, and a capability 10 × major + minor.
const (
	leastVersion    = 13000
	leastCapability = 75
)

// ErrNoCard says that the machine has no NVIDIA card for this process, as against one that cannot be used.
var ErrNoCard = errors.New("no NVIDIA GPU")

// Card is the first GPU that the process can see.
type Card struct {
	Name       string
	Capability int   // its compute capability: 90 stands for 9.0
	Memory     int64 // in bytes
	Version    int   // the newest CUDA that its driver runs: 13000 stands for 13.0
}

// Find returns the card, or why there is none that can be used. It installs nothing, and asks the driver only once.
var Find = sync.OnceValues(func() (Card, error) {
	card, err := askDriver()
	if err != nil {
		return card, err
	}
	if card.Capability < leastCapability {
		return card, fmt.Errorf("the %s has compute capability %.1f, and CUDA 13 needs 7.5 or more",
			card.Name, float64(card.Capability)/10)
	}
	if card.Version < leastVersion {
		return card, fmt.Errorf("NVIDIA's driver runs CUDA %d.%d, and cfrlab needs 13.0: install driver 580 or later",
			card.Version/1000, card.Version%1000/10)
	}
	return card, nil
})

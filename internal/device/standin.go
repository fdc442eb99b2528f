package device

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gomlx/compute"
)

// standIns has the devices that [Offer] was given, by name. offered counts them.
var (
	standIns sync.Map
	offered  atomic.Int64
)

// Offer lets networks run on a device that stands in for a card, and returns a new name of a backend for it.
// The name is part of every key, so nothing that a stand-in computes can be taken for a card's result.
func Offer(title string, standIn compute.Backend) (name string) {
	name = fmt.Sprintf("cuda (stand-in %d, %s)", offered.Add(1), title)
	standIns.Store(name, standIn)
	return name
}

// StandIn returns the device that was offered under a backend's name, or nil.
func StandIn(name string) compute.Backend {
	found, _ := standIns.Load(name)
	standIn, _ := found.(compute.Backend)
	return standIn
}

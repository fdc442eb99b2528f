package device

import (
	"sync"

	"github.com/gomlx/compute"
)

// standIns has the devices that [Offer] was given, by name.
var standIns sync.Map

// Offer lets networks run on a device that stands in for a card, and returns the backend's name for it.
// The name is part of every key, so nothing that a stand-in computes can be taken for a card's result.
func Offer(title string, standIn compute.Backend) (name string) {
	name = "cuda (" + title + ")"
	standIns.Store(name, standIn)
	return name
}

// StandIn returns the device that was offered under a backend's name, or nil.
func StandIn(name string) compute.Backend {
	found, _ := standIns.Load(name)
	standIn, _ := found.(compute.Backend)
	return standIn
}

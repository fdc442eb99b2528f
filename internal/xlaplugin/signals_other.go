//go:build !linux

package backend

// withoutSignals only runs start. Signals are blocked on Linux alone: see signals_linux.go.
func withoutSignals(start func()) { start() }

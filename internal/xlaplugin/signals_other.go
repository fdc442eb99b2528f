//go:build !linux

package xlaplugin

// withoutSignals only runs start. Signals are blocked on Linux alone: see signals_linux.go.
func withoutSignals(start func()) { start() }

//go:build !linux

package backend

func withoutSignals(start func()) { start() }

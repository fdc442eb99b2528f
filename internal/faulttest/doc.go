// Package faulttest runs the built command through kills, a full disk, damaged files, inputs
// past its limits and a real Slurm. Its tests need the build tag "faults": see make fault-test.
package faulttest

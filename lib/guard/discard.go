package guard

import (
	"os"
	"slices"
)

// Discard removes an output that one of the works left behind and that is no longer wanted.
// It never removes an input, a link, or a file that was changed or that those works did not write, even with [Force].
func (g *Guard) Discard(path string, works ...string) (removed bool, err error) {
	entry, err := os.Lstat(path)
	if err != nil {
		return false, err
	}
	if _, isInput := g.inputs()[idOf(entry)]; isInput || !entry.Mode().IsRegular() {
		return false, nil
	}
	sum, err := fileChecksum(path)
	if err != nil {
		return false, err
	}
	written := func(work string) bool { return recordOf(path).has(path, version{checksum: sum, work: work}) }
	if !slices.ContainsFunc(works, written) {
		return false, nil
	}
	return true, os.Remove(path)
}

package guard

import "os"

// Discard removes an output that an earlier work left behind and that is no longer wanted.
// It never removes an input, a link, or a file that was changed or that that work did not write, even with [Force].
func (g *Guard) Discard(path, work string) (removed bool, err error) {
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
	if !recordOf(path).has(path, version{checksum: sum, work: work}) {
		return false, nil
	}
	return true, os.Remove(path)
}

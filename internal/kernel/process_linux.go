package kernel

import (
	"os"
	"strconv"
)

// allProcesses lists the IDs of the machine's processes.
func allProcesses() []int {
	entries, _ := os.ReadDir("/proc") // after an error, it has the entries before that
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

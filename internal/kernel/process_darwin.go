package kernel

import "golang.org/x/sys/unix"

// allProcesses lists the IDs of the machine's processes.
func allProcesses() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // after an error there are none
	var pids []int
	for _, process := range processes {
		pids = append(pids, int(process.Proc.P_pid))
	}
	return pids
}

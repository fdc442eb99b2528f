package xlaplugin

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// asynchronousSignals are those that the kernel may deliver to any thread of the process.
var asynchronousSignals = []unix.Signal{
	unix.SIGPROF, unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGCHLD, unix.SIGWINCH, unix.SIGURG,
}

// withoutSignals runs start so that the threads which it creates never take a
// signal. The CPU plugin's matrix kernels move the stack pointer into a heap
// buffer, and a signal handled there (the profiler's, say) corrupts the heap.
// A new thread inherits the blocked signals of the thread that creates it.
func withoutSignals(start func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blocked, before unix.Sigset_t
	for _, signal := range asynchronousSignals {
		blocked.Val[0] |= 1 << (signal - 1) // a signal set has one bit for each signal, from signal 1
	}
	if unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &before) == nil {
		defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }()
	}
	start()
}

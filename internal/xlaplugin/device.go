package xlaplugin

/*
#include <stdlib.h>

extern void *cfrlabCreateClient(void *args);
extern void *cfrlabCompile(void *args);
*/
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/go-xla/compute/xla"
	"github.com/gomlx/go-xla/pjrt"
)

// Device says how to open a plugin as one of GoMLX's backends.
type Device struct {
	Plugin Plugin
	// CUDA has go-xla write programs for an NVIDIA card, and copy tensors to and from it, whatever the plugin is.
	CUDA bool
	// Options are go-xla's, with commas between them.
	Options string
	// Edit returns the program to compile in place of the one that go-xla has written. It may be nil.
	// options are the compiler's, and both last only as long as the call.
	Edit func(program, options []byte) []byte
	// Keep covers all that can change a compiled program, besides its text. If it is set, they are kept in the store.
	Keep string
}

var (
	// opening is the device that [Device.Open] is opening. mu guards it, and the count of those opened.
	mu      sync.Mutex
	opening Device
	count   int
	// devices has the Device of each PJRT client.
	devices sync.Map
)

// Open returns the backend. go-xla gets a copy of the plugin's table, in which two functions are ours.
func (d Device) Open() (b compute.Backend, err error) {
	mu.Lock()
	defer mu.Unlock()
	opening = d
	count++
	// go-xla reads the kind of plugin from its name, and searches no folder for a name that starts with a slash.
	name := fmt.Sprint("/cpu/", count)
	if d.CUDA {
		name = fmt.Sprint("/cuda/", count)
	}
	withoutSignals(func() {
		if err = pjrt.RegisterPreloadedPlugin(name, uintptr(d.ourTable())); err == nil {
			b, err = xla.New(name + "," + d.Options)
		}
	})
	return b, err
}

func (d Device) ourTable() unsafe.Pointer {
	whole := unsafe.Slice((*byte)(unsafe.Pointer(d.Plugin.table)), d.Plugin.table.size)
	copied := C.CBytes(whole)
	functions := &(*table)(copied).functions
	functions[clientCreate] = C.cfrlabCreateClient
	functions[clientCompile] = C.cfrlabCompile
	return copied
}

// cfrlabCreateClient notes which device a client belongs to. It runs within [Device.Open].
//
//export cfrlabCreateClient
func cfrlabCreateClient(args unsafe.Pointer) unsafe.Pointer {
	failure := opening.Plugin.forward(clientCreate, args)
	if failure == nil {
		devices.Store((*clientCreateArgs)(args).client, opening)
	}
	return failure
}

// cfrlabCompile compiles the edited program, or loads it from the store.
//
//export cfrlabCompile
func cfrlabCompile(pointer unsafe.Pointer) (failure unsafe.Pointer) {
	asked := (*clientCompileArgs)(pointer)
	found, _ := devices.Load(asked.client)
	d := found.(Device)
	code := asked.program.code.bytes()
	if d.Edit != nil {
		code = d.Edit(code, asked.options.bytes())
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := &clientCompileArgs{
		header: header{size: unsafe.Sizeof(*asked)},
		client: asked.client, program: pinProgram(&pinner, code), options: asked.options,
	}
	if d.Keep == "" {
		failure = d.Plugin.forward(clientCompile, unsafe.Pointer(args))
	} else {
		failure = d.compileOnce(args)
	}
	asked.loaded = args.loaded
	return failure
}

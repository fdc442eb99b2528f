// Package xlaplugin makes the calls of PJRT, the C interface of XLA's plugins, that go-xla does not offer.
// It can change a program on its way to the compiler, keep compiled programs in the store,
// and compile for a card that is not there.
//
// Read plugin.go first. abi.go has the layout of the calls, device.go gives a plugin to go-xla,
// keep.go stores what it compiles, and offline.go compiles with no device.
package xlaplugin

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>

// Every function of PJRT takes a pointer to its arguments, and returns an error or NULL.
static void *call(void *function, void *args) { return ((void *(*)(void *)) function)(args); }

static void *getTable(void *function) { return ((void *(*)(void)) function)(); }
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

// Plugin is a loaded plugin. It stays loaded until the process ends.
type Plugin struct{ table *table }

// Load loads the plugin in a file.
func Load(path string) (Plugin, error) {
	runtime.LockOSThread() // dlerror tells of its own thread's last failure
	defer runtime.UnlockOSThread()
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	library := C.dlopen(cPath, C.RTLD_LAZY|C.RTLD_LOCAL)
	if library == nil {
		return Plugin{}, errors.New(C.GoString(C.dlerror()))
	}
	symbol := C.CString("GetPjrtApi")
	defer C.free(unsafe.Pointer(symbol))
	entry := C.dlsym(library, symbol)
	if entry == nil {
		return Plugin{}, fmt.Errorf("%s is no PJRT plugin: it has no GetPjrtApi", path)
	}
	p := Plugin{table: (*table)(C.getTable(entry))}
	if p.table.size < unsafe.Sizeof(table{}) {
		return Plugin{}, fmt.Errorf("%s is too old: it has version %d.%d of PJRT", path, p.table.major, p.table.minor)
	}
	return p, nil
}

// forward calls a function with arguments that are ready, and returns the plugin's own error, or nil.
func (p Plugin) forward(f function, args unsafe.Pointer) unsafe.Pointer {
	return C.call(p.table.functions[f], args)
}

// call calls a function. Any Go memory that its arguments point to must be pinned.
func call[Struct any, Args arguments[Struct]](p Plugin, f function, args Args) error {
	args.setSize(unsafe.Sizeof(*args))
	failure := p.forward(f, unsafe.Pointer(args))
	if failure == nil {
		return nil
	}
	// These two functions return nothing.
	message := errorMessageArgs{header: header{size: unsafe.Sizeof(errorMessageArgs{})}, failure: failure}
	p.forward(errorMessage, unsafe.Pointer(&message))
	err := errors.New(string(message.text.bytes()))
	destroy := objectArgs{header: header{size: unsafe.Sizeof(objectArgs{})}, object: failure}
	p.forward(errorDestroy, unsafe.Pointer(&destroy))
	return err
}

// release calls a function of the plugin that frees an object.
func release(deleter, object unsafe.Pointer) { C.call(deleter, object) }

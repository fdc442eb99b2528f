package xlaplugin

import (
	"runtime"
	"unsafe"
)

// The types of this file are laid out as PJRT's own. Its releases only add to the end of a table or a struct.
// A test holds them to the header that go-xla ships.

// function is a place in a plugin's table.
type function int

const (
	errorDestroy       function = 0
	errorMessage       function = 1
	pluginInitialize   function = 3
	clientCreate       function = 10
	clientCompile      function = 20
	executableDestroy  function = 40
	serialize          function = 49
	getExecutable      function = 51
	deserializeAndLoad function = 56
	topologyCreate     function = 82
	topologyCompile    function = 89
	memoryStats        function = 96
)

// header starts every struct.
type header struct {
	size      uintptr // of the whole struct
	extension unsafe.Pointer
}

func (h *header) setSize(size uintptr) { h.size = size }

// arguments is a pointer to a struct that starts with a [header].
type arguments[Struct any] interface {
	*Struct
	setSize(size uintptr)
}

// table is the start of a plugin's table of functions.
type table struct {
	header
	version      header
	major, minor int32
	functions    [memoryStats + 1]unsafe.Pointer
}

// span is a pointer to some bytes, and their number.
type span struct {
	data *byte
	size uintptr
}

// pin returns a span that C may read until the pinner lets go. content must not be empty.
func pin(pinner *runtime.Pinner, content []byte) span {
	pinner.Pin(&content[0])
	return span{data: &content[0], size: uintptr(len(content))}
}

// bytes copies nothing, so the result lasts only as long as its owner in C.
func (s span) bytes() []byte { return unsafe.Slice(s.data, s.size) }

// program is a computation as StableHLO's text.
type program struct {
	header
	code, format span
}

func pinProgram(pinner *runtime.Pinner, code []byte) *program {
	p := &program{
		header: header{size: unsafe.Sizeof(program{})}, code: pin(pinner, code), format: pin(pinner, []byte("mlir")),
	}
	pinner.Pin(p)
	return p
}

// option is a named string.
type option struct {
	header
	name  span
	_     int32 // the value's type, where 0 is a string
	value span
}

// objectArgs are those of a function that takes one object.
type objectArgs struct {
	header
	object unsafe.Pointer
}

type errorMessageArgs struct {
	header
	failure unsafe.Pointer
	text    span // out
}

// clientCreateArgs is the start of the struct. It is only read.
type clientCreateArgs struct {
	header
	_      [6]uintptr     // the options, and a store of keys for several hosts
	client unsafe.Pointer // out
}

type clientCompileArgs struct {
	header
	client  unsafe.Pointer
	program *program
	options span
	loaded  unsafe.Pointer // out
}

type getExecutableArgs struct {
	header
	loaded     unsafe.Pointer
	executable unsafe.Pointer // out
}

type serializeArgs struct {
	header
	executable     unsafe.Pointer
	content        span           // out
	owner, deleter unsafe.Pointer // out
}

type deserializeArgs struct {
	header
	client  unsafe.Pointer
	content span
	loaded  unsafe.Pointer // out
	_       span           // other options for the compiler
}

type topologyCreateArgs struct {
	header
	_           span // a name
	options     *option
	optionCount uintptr
	topology    unsafe.Pointer // out
}

type topologyCompileArgs struct {
	header
	topology   unsafe.Pointer
	program    *program
	options    span
	_          unsafe.Pointer // a client, whose card could time the kernels
	executable unsafe.Pointer // out
}

type memoryStatsArgs struct {
	header
	executable                                   unsafe.Pointer
	code, arguments, outputs, aliased, temporary int64 // out, in bytes on the device
	_                                            [10]int64
}

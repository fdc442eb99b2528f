package xlaplugin

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"runtime"
	"unsafe"

	"cfrlab/internal/store"
)

// Kind is the store's folder for what the compiler has made.
const Kind = "compiled"

// moduleName is where a program has GoMLX's name for it, which depends on what else the process has built.
var moduleName = regexp.MustCompile(`^module @\S+`)

// Key is the address in the store of something that follows from a program, the compiler's options and a setting.
func Key(setting string, program, options []byte) store.Key {
	text := program[len(moduleName.Find(program)):]
	return store.Key{Kind: Kind, Hash: store.Hash([]byte(setting + store.Hash(text) + store.Hash(options)))}
}

// compileOnce fills in args.loaded, from the store if it can. It returns the compiler's error, or nil.
// The store only saves time here, so a program that cannot be kept or loaded is compiled as if there were none.
func (d Device) compileOnce(args *clientCompileArgs) (failure unsafe.Pointer) {
	compiled := false
	compile := func() {
		failure = d.Plugin.forward(clientCompile, unsafe.Pointer(args))
		compiled = true
	}
	key := Key(d.Keep, args.program.code.bytes(), args.options.bytes())
	content, err := store.Get(context.Background(), key, func() ([]byte, error) {
		compile()
		if failure != nil {
			return nil, errors.New("there is nothing to keep")
		}
		return d.Plugin.serialize(args.loaded)
	})
	if compiled {
		return failure
	}
	if err == nil {
		args.loaded, err = d.Plugin.deserialize(args.client, content)
	}
	if err != nil {
		compile()
	}
	return failure
}

func (p Plugin) serialize(loaded unsafe.Pointer) ([]byte, error) {
	get := getExecutableArgs{loaded: loaded}
	if err := call(p, getExecutable, &get); err != nil {
		return nil, err
	}
	defer p.destroy(get.executable)
	args := serializeArgs{executable: get.executable}
	if err := call(p, serialize, &args); err != nil {
		return nil, err
	}
	defer release(args.deleter, args.owner)
	return bytes.Clone(args.content.bytes()), nil
}

func (p Plugin) deserialize(client unsafe.Pointer, content []byte) (loaded unsafe.Pointer, err error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := deserializeArgs{client: client, content: pin(&pinner, content)}
	err = call(p, deserializeAndLoad, &args)
	return args.loaded, err
}

func (p Plugin) destroy(executable unsafe.Pointer) {
	_ = call(p, executableDestroy, &objectArgs{object: executable}) // a failure could only leak it
}

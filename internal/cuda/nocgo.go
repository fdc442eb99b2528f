//go:build !cgo

package cuda

// Go turns cgo off when it finds no C compiler, and its own errors do not say so. This one does.
var _ int = "cfrlab needs cgo: install gcc or clang, and leave CGO_ENABLED unset"

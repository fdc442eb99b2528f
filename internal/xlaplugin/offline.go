package xlaplugin

import (
	"runtime"
	"unsafe"
)

// Memory is what a compiled program needs of its device, in bytes.
type Memory struct {
	Inputs  int64 // the weights and the batch
	Working int64 // the results, and the buffers between them and the inputs
}

// Total is all that the program needs while it runs.
func (m Memory) Total() int64 { return m.Inputs + m.Working }

// Compiler compiles for a card that need not be there. That lowers a program and assembles its kernels.
// It cannot show what cuDNN will do at run time, nor how much room cuDNN will ask for.
type Compiler struct {
	plugin   Plugin
	topology unsafe.Pointer
}

// CompilerFor takes the CUDA plugin, and the card as the text of XLA's GpuTargetConfigProto.
func (p Plugin) CompilerFor(target string) (Compiler, error) {
	if err := call(p, pluginInitialize, &header{}); err != nil {
		return Compiler{}, err
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var options []option
	for name, value := range map[string]string{"target_config": target, "topology": "1x1x1"} {
		options = append(options, option{
			header: header{size: unsafe.Sizeof(option{})},
			name:   pin(&pinner, []byte(name)), value: pin(&pinner, []byte(value)),
		})
	}
	pinner.Pin(&options[0])
	args := topologyCreateArgs{options: &options[0], optionCount: uintptr(len(options))}
	err := call(p, topologyCreate, &args)
	return Compiler{plugin: p, topology: args.topology}, err
}

// Compile compiles a program with the options that go-xla gave for it, and returns what it would need.
func (c Compiler) Compile(code, options []byte) (Memory, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := topologyCompileArgs{
		topology: c.topology, program: pinProgram(&pinner, code), options: pin(&pinner, options),
	}
	if err := call(c.plugin, topologyCompile, &args); err != nil {
		return Memory{}, err
	}
	defer c.plugin.destroy(args.executable)
	stats := memoryStatsArgs{executable: args.executable}
	err := call(c.plugin, memoryStats, &stats)
	return Memory{Inputs: stats.arguments, Working: stats.code + stats.outputs - stats.aliased + stats.temporary}, err
}

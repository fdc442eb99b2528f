package xlaplugin

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"cfrlab/internal/testkit"
)

// The C compiler checks each place and size against PJRT's own header.
func TestTheLayoutIsThatOfPJRT(t *testing.T) {
	place := func(f function) uintptr { return unsafe.Offsetof(table{}.functions) + uintptr(f)*unsafe.Sizeof(f) }
	source := "#include \"pjrt_c_api.h\"\n"
	holds := func(expression string, value uintptr) {
		source += fmt.Sprintf("_Static_assert(%s == %d, %[1]q);\n", expression, value)
	}
	for name, f := range map[string]function{
		"Error_Destroy": errorDestroy, "Error_Message": errorMessage, "Plugin_Initialize": pluginInitialize,
		"Client_Create": clientCreate, "Client_Compile": clientCompile, "Executable_Destroy": executableDestroy,
		"Executable_Serialize": serialize, "LoadedExecutable_GetExecutable": getExecutable,
		"Executable_DeserializeAndLoad": deserializeAndLoad, "TopologyDescription_Create": topologyCreate,
		"Compile": topologyCompile, "Executable_GetCompiledMemoryStats": memoryStats,
	} {
		holds("offsetof(PJRT_Api, PJRT_"+name+")", place(f))
	}
	for name, size := range map[string]uintptr{
		"Program":                                unsafe.Sizeof(program{}),
		"NamedValue":                             unsafe.Sizeof(option{}),
		"Error_Destroy_Args":                     unsafe.Sizeof(objectArgs{}),
		"Error_Message_Args":                     unsafe.Sizeof(errorMessageArgs{}),
		"Client_Compile_Args":                    unsafe.Sizeof(clientCompileArgs{}),
		"LoadedExecutable_GetExecutable_Args":    unsafe.Sizeof(getExecutableArgs{}),
		"Executable_Serialize_Args":              unsafe.Sizeof(serializeArgs{}),
		"Executable_DeserializeAndLoad_Args":     unsafe.Sizeof(deserializeArgs{}),
		"TopologyDescription_Create_Args":        unsafe.Sizeof(topologyCreateArgs{}),
		"Compile_Args":                           unsafe.Sizeof(topologyCompileArgs{}),
		"Executable_GetCompiledMemoryStats_Args": unsafe.Sizeof(memoryStatsArgs{}),
	} {
		holds("sizeof(PJRT_"+name+")", size)
	}
	holds("offsetof(PJRT_Client_Create_Args, client)", unsafe.Offsetof(clientCreateArgs{}.client))
	holds("offsetof(PJRT_Executable_GetCompiledMemoryStats_Args, temp_size_in_bytes)",
		unsafe.Offsetof(memoryStatsArgs{}.temporary))

	module := testkit.Must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/gomlx/go-xla").Output())
	include := filepath.Join(strings.TrimSpace(string(module)), "pjrt")
	cmd := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-I", include, "-x", "c", "-")
	cmd.Stdin = strings.NewReader(source)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

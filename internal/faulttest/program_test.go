//go:build faults

package faulttest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"

	"cfrlab/internal/testkit"
)

// serveArgument makes the test binary act as a user's model, for --program.
const serveArgument = "serve"

// writeProgram writes a script that starts that model.
func (u user) writeProgram(name string) {
	u.write(name, fmt.Sprintf("#!/bin/sh\nexec '%s' %s\n", testkit.Must(os.Executable()), serveArgument))
	testkit.OK(u, os.Chmod(u.path(name), 0o755))
}

// npyHeader is the start of a NumPy file of format 1.0, up to the values.
func npyHeader(kind, shape string) []byte {
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", kind, shape)
	return append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(dict))), dict...)
}

// serve answers cfrlab's requests until stdin closes.
// Its model returns the input, and halves the brightness under an intervention.
func serve() {
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var request struct {
			Images, Out string
			Do          []map[string]any
		}
		testkit.Must(0, requests.Decode(&request))
		// The header holds the shape, and ends at the next line break.
		_, afterShape, _ := bytes.Cut(testkit.Must(os.ReadFile(request.Images)), []byte("'shape': ("))
		shape, rest, _ := bytes.Cut(afterShape, []byte(")"))
		_, pixels, _ := bytes.Cut(rest, []byte("\n"))

		answer := npyHeader("|u1", fmt.Sprintf("%d, %s", len(request.Do), shape))
		for _, do := range request.Do {
			for _, level := range pixels {
				if len(do) > 0 {
					level /= 2
				}
				answer = append(answer, level)
			}
		}
		testkit.Must(0, os.WriteFile(request.Out, answer, 0o666))
		fmt.Println("done")
	}
}

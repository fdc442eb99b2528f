package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

// echoScript is a program that returns its input under every intervention. It needs only Python's own library.
const echoScript = `import ast, json, sys
for line in sys.stdin:
    request = json.loads(line)
    header, _, pixels = open(request["images"], "rb").read()[10:].partition(b"\n")
    array = ast.literal_eval(header.decode())
    array["shape"] = (len(request["do"]), *array["shape"])
    with open(request["out"], "wb") as out:
        out.write(b"\x93NUMPY\x01\x00\x76\x00" + repr(array).ljust(117).encode() + b"\n")
        out.write(pixels * len(request["do"]))
    print("done", flush=True)
`

// writeEcho saves that program as serve.py in the working folder, and makes the command python run it.
func writeEcho(t *testing.T) {
	write(t, "serve.py", echoScript)
	bin := t.TempDir()
	testkit.OK(t, os.WriteFile(filepath.Join(bin, "python"), []byte("#!/bin/sh\nexec python3 \"$@\"\n"), 0o777))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestAProgramAndAFolderOfRequestsGiveTheSameResults(t *testing.T) {
	workspace(t)
	writeEcho(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "20")
	const grid = " --images 6 --kind fog,gaussian_noise --severity 2"
	succeed(t, "study --out here --program echo='python serve.py'"+grid)
	if entries, _ := os.ReadDir(filepath.Join(os.Getenv("CFRLAB_STORE"), "model")); len(entries) > 0 {
		t.Error("a built-in model was trained")
	}

	fails(t, "study --out there --requests echo=asked"+grid, "requests.jsonl")
	answer := exec.Command("sh", "-c", "cd asked && python ../serve.py < requests.jsonl")
	testkit.Must(answer.Output())
	succeed(t, "study --out there --requests echo=asked"+grid)
	if here := distances("here", "echo"); len(here) != 2*5 || !slices.Equal(here, distances("there", "echo")) {
		t.Error(read("here/results.csv"), read("there/results.csv"))
	}

	succeed(t, "counterfactual in/a.png out --program echo='python serve.py' --raw --do angle=20")
	input, drawn := testkit.Must(picture.Read("in/a.png")), testkit.Must(picture.Read("out/a.png"))
	testkit.Near(t, "the difference from the input", picture.MeanDifference(input, drawn), 0, 0)
	fails(t, "margin --program echo='python serve.py' --measure", "no gradients", "ONNX")
	fails(t, "margin --program echo='python serve.py'", "--smooth SIGMA")
}

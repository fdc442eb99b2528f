package nbcheck

import (
	"testing"

	"cfrlab/internal/testkit"
)

func executed(outputs string) []byte {
	return []byte(`{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "exit status 1"},
		{"cell_type": "code", "source": ["%%\n", "f()"], "execution_count": 1, "outputs": [` + outputs + `]}]}`)
}

func stream(name, text string) string {
	return `{"output_type": "stream", "name": "` + name + `", "text": ` + text + `}`
}

func TestInspect(t *testing.T) {
	testkit.OK(t, Inspect(executed(stream("stdout", `"exit status 1\n"`)+","+stream("stderr", `"a warning\n"`))))
	for outputs, phrase := range map[string]string{
		stream("stderr", `["panic: boom\n", "exit status 2\n"]`):                      "boom",
		stream("stderr", `"half a lineexit sta"`) + "," + stream("stderr", `"tus 3"`): "exit status 3",
		stream("stderr", `"signal: killed\n"`):                                        "killed",
		stream("stderr", `"signal: aborted (core dumped)\n"`):                         "aborted",
		`{"output_type": "error", "evalue": "does not compile"}`:                      "does not compile",
	} {
		testkit.Fails(t, Inspect(executed(outputs)), "cell 2 failed", phrase)
	}
	testkit.Fails(t, Inspect([]byte(`{"nbformat": 4, "cells": [{"cell_type": "code", "source": "x"}]}`)), "did not run")
	testkit.Fails(t, Inspect([]byte(`{}`)), "not a notebook")
}

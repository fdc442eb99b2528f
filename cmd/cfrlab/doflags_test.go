package main

import (
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

func TestDoAndSweepTakeWords(t *testing.T) {
	info := dataset.Info{Variables: []dataset.Variable{
		{Name: "angle", Scale: 10},
		dataset.Category("pose", "left", "right", "up, a little"),
		dataset.Category("digit", "2", "1", "7"),
		{Name: "eyes", Scale: 1, Binary: true, Words: []string{"open", "shut"}},
	}}
	flags := func(do, sweep string) doFlags {
		return doFlags{settings: strings.FieldsFunc(do, func(r rune) bool { return r == ',' }), sweep: sweep, raw: true}
	}
	for _, c := range []struct{ do, sweep, want string }{
		{do: "Pose=LEFT,angle=5", want: "do(angle = 0.5, pose = left)"},
		{do: "pose=up, a little,digit=2", want: "do(digit = 2, pose = up, a little)"},
		{sweep: "digit", want: "do(digit = 2) do(digit = 1) do(digit = 7)"},
		{do: "pose=right", sweep: "eyes", want: "do(eyes = open, pose = right) do(eyes = shut, pose = right)"},
	} {
		var got []string
		for _, do := range testkit.Must(flags(c.do, c.sweep).parse(info)) {
			got = append(got, do.InWords(info))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("--do %s --sweep %s gives %s", c.do, c.sweep, got)
		}
	}
	for _, c := range []struct{ do, sweep, want string }{
		{do: "pose=down", want: "its values are left, right, up"},
		{do: "digit=0", want: "its values are 2, 1, 7"},
		{do: "eyes=wide", want: "open or shut"},
		{sweep: "pose=0:2:3", want: "--sweep pose goes through its values, left, right"},
		{sweep: "angle", want: "from:to:count"},
		{do: "pose=left", sweep: "pose", want: "both set pose"},
	} {
		_, err := flags(c.do, c.sweep).parse(info)
		testkit.Fails(t, err, c.want)
	}
}

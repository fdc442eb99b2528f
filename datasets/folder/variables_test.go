package folder_test

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

func sixImages(t *testing.T, settings string) workspace {
	w := newWorkspace(t, "x")
	w.images(numbered("%d.png", 6)...)
	w.write("dataset.json", "{"+settings+"}")
	return w
}

// column returns a table of six images, of which the last two are held out. It repeats the cells, which | parts.
func column(separator, cells string) string {
	values := strings.Split(cells, "|")
	return table(strings.Join([]string{"file", "split", "x", "note"}, separator), 6, func(i int) string {
		split := []string{"train", "test"}[i/4]
		return strings.Join([]string{fmt.Sprint(i, ".png"), split, values[i%len(values)], "fine"}, separator)
	})
}

func declare(setting string) string { return `"variables": [{"name": "X", ` + setting + `}]` }

func firstLabels(set dataset.Set, n int) (labels []float64) {
	for i := range n {
		labels = append(labels, set.Item(i).Labels[0])
	}
	return labels
}

func TestAnyTwoValuesAreBinaryAndReadBackTheSame(t *testing.T) {
	// The first cell is the one that must be +1.
	for _, c := range []struct{ cells, settings, note string }{
		{cells: "Male|Female|male", note: "+1 is Male, -1 is Female"},
		{cells: "M|F", note: "+1 is M, -1 is F"},
		{cells: "2|1", note: "+1 is 2, -1 is 1"},
		{cells: "yes|no", note: "+1 is yes, -1 is no"},
		{cells: "glasses|none", note: "+1 is glasses, -1 is none"},
		{cells: "beard|no beard", note: "+1 is beard, -1 is no beard"},
		{cells: "thé|eau|the\u0301", note: "+1 is thé, -1 is eau"},
		{cells: "+|-", note: "+1 is +, -1 is -"},
		{cells: "F|M", settings: declare(`"words": ["M", "F"]`), note: "+1 is F, -1 is M"},
		{cells: "2|1", settings: declare(`"words": ["man", "woman"]`), note: "+1 is woman, -1 is man"},
		{cells: "1||0", settings: declare(`"blank": 0`), note: "+1 is 1, -1 is 0"},
		{cells: "x|", settings: declare(`"blank": "no"`), note: "+1 is x, -1 is no"},
		{cells: "1|0", settings: declare(`"scale": 0.5`), note: "+1 is 1, -1 is 0"},
	} {
		set := sixImages(t, c.settings).mustOpen(column(",", c.cells))
		testkit.Holds(t, notes(set), c.note)
		variable := set.Info().Variables[0]
		if got := dataset.Column(dataset.Labels(set, []int{0, 1}), 0); !variable.Binary || got[0] != 1 || got[1] != -1 {
			t.Errorf("%s gives %v of %+v", c.cells, got, variable)
		}
		out := filepath.Join(t.TempDir(), "out")
		testkit.OK(t, dataset.Export(t.Context(), set, out))
		again := testkit.Must(folder.Open(t.Context(), out, folder.Options{})).Info()
		if !reflect.DeepEqual(again.Variables[0], variable) || again.Key != set.Info().Key {
			t.Errorf("%+v reads back as %+v", variable, again.Variables[0])
		}
	}
}

func TestColumnsThatAreNoVariableNameTheCause(t *testing.T) {
	for _, c := range []struct{ cells, settings, phrase string }{
		{cells: "1.0|-1.0|0.0", phrase: "look like three categories"},
		{cells: "1.0|-1.0|", phrase: "Say what a blank means"},
		{cells: "1.0|-1.0|", settings: declare(`"blank": 0`), phrase: "look like three categories"},
		{cells: "5%|10%|15%", phrase: `"5%" is not a number`},
		{cells: "x|", phrase: `"x" is its only value`},
		{cells: "a|b|c", settings: declare(`"words": ["a", "b"]`), phrase: `line 4, column x: "c" is none of`},
		{cells: "1|2|3", settings: declare(`"binary": true`), phrase: "is binary, but it has 3 values"},
		{cells: "0|1", settings: declare(`"scale": 2`), phrase: "its scale is 0.5"},
	} {
		_, err := sixImages(t, c.settings).open(column(",", c.cells), folder.Options{SkipMissing: true})
		testkit.Fails(t, err, c.phrase)
	}
	w := sixImages(t, declare(`"blank": "missing"`))
	if set := testkit.Must(w.open(column(",", "1|-1||1|1|-1"), folder.Options{SkipMissing: true})); set.Len() != 5 {
		t.Errorf("%d images are left", set.Len())
	}
}

func TestSettingsOverrideOnlyWhatTheyGive(t *testing.T) {
	// The training labels 10, 20, 30 and 40 have a mean of 25 and a variance of 500/3.
	const tens = "10|20|30|40"
	for _, c := range []struct {
		cells, setting string
		centre, scale  float64
	}{
		{cells: tens, setting: `"scale": 7`, centre: 25, scale: 7},
		{cells: tens, setting: `"centre": 0`, centre: 0, scale: 2 * math.Sqrt(500.0/3)},
		{cells: "0|1", setting: `"kind": "number"`, centre: 0.5, scale: 2 * math.Sqrt(1.0/3)},
		{cells: "1|-1||0", setting: `"kind": "number", "blank": 0`, centre: 0, scale: 2 * math.Sqrt(2.0/3)},
		// This is how a number is written, whatever its values.
		{cells: "1|2", setting: `"centre": 1.4, "scale": 1.1`, centre: 1.4, scale: 1.1},
		{cells: "1|-1|0", setting: `"centre": 0, "scale": 2`, centre: 0, scale: 2},
	} {
		info := sixImages(t, declare(c.setting)).mustOpen(column(",", c.cells)).Info()
		testkit.Near(t, c.setting+": the centre", info.Variables[0].Centre, c.centre, 1e-12)
		testkit.Near(t, c.setting+": the scale", info.Variables[0].Scale, c.scale, 1e-12)
		if info.Variables[0].Binary || info.Free != folder.DefaultFree || info.W != 8 {
			t.Errorf("%s gives %+v", c.setting, info)
		}
	}
	// A column that today's graph leaves out may keep its settings.
	sixImages(t, `"variables": [{"name": "note", "scale": 1}]`).mustOpen(column(",", tens))
}

func TestBadSettings(t *testing.T) {
	for settings, phrase := range map[string]string{
		`"variables": [{"name": "xx", "scale": 1}]`:   `names "xx", which is no column`,
		`"variables": [{"name": "x"}, {"name": "X"}]`: "twice",
		`"file": "photo"`:                           `names "photo", which is no column`,
		`"format": 2, "new": 1`:                     "newer cfrlab",
		`"free": "4"`:                               "free cannot be a JSON string",
		`"free": -1`:                                "cannot be negative",
		`"size": [0, 5]`:                            "the size must be",
		`"decimal": ";"`:                            "the decimal mark is",
		`"free": 1} {"free": 2`:                     "after its closing brace",
		"\n\"free\": 1,":                            "line 2 is not valid JSON",
		declare(`"center": 1`):                      `unknown field "center"`,
		declare(`"scale": 0`):                       "scale above 0",
		declare(`"kind": "colour"`):                 `its kind is "colour"`,
		declare(`"words": ["1", "0"]`):              "both numbers",
		declare(`"kind": "number", "binary": true`): "both a number and binary",
	} {
		sixImages(t, settings).refuses(column(",", "1|2|3"), "dataset.json", phrase)
	}
}

func TestDecimalsAndThousands(t *testing.T) {
	for _, c := range []struct {
		separator, cells, settings string
		want                       []float64 // nil if the column must be refused
	}{
		{separator: ";", cells: "1.225|550|2.310"},
		{separator: ";", cells: "1.225|3.500|2.310"},
		{separator: ";", cells: "1,225|550|2,310"},
		{separator: "\t", cells: "1.225|550|2.310"},
		{separator: ";", cells: "1.225|0,5|7"},
		{separator: ";", cells: "1.225|550|2.310", settings: `"decimal": ","`, want: []float64{1225, 550, 2310}},
		{separator: ";", cells: "1.225|550|2.310", settings: `"decimal": "."`, want: []float64{1.225, 550, 2.31}},
		{separator: ";", cells: "1.225|550|2.310,5", want: []float64{1225, 550, 2310.5}},
		{separator: ";", cells: "1.225|550|0.5", want: []float64{1.225, 550, 0.5}},
		{separator: ";", cells: "1,225|5|2,310", want: []float64{1.225, 5, 2.31}},
		{separator: ",", cells: "1.225|550|2.310", want: []float64{1.225, 550, 2.31}},
		{separator: ",", cells: `"1,225.5"|550|"2,310"`, want: []float64{1225.5, 550, 2310}},
	} {
		w := sixImages(t, c.settings)
		labels := column(c.separator, c.cells)
		if c.want == nil {
			w.refuses(labels, "line 2, column x", "decimals or thousands", `{"decimal": `)
		} else if got := firstLabels(w.mustOpen(labels), 3); !slices.Equal(got, c.want) {
			t.Errorf("%s with %q between cells gives %v", c.cells, c.separator, got)
		}
	}
}

package folder_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

// readsBack checks that a set whose images are PNG files is the same once it has been exported.
func readsBack(t testing.TB, set dataset.Set) {
	t.Helper()
	out := t.TempDir()
	testkit.OK(t, dataset.Export(t.Context(), set, out))
	again, err := folder.Open(t.Context(), out, folder.Options{})
	testkit.OK(t, err)
	if !reflect.DeepEqual(again.Info().Variables, set.Info().Variables) || again.Info().Key != set.Info().Key {
		t.Errorf("%+v reads back as %+v, or with another key", set.Info().Variables, again.Info().Variables)
	}
}

func TestWordsAndDeclaredCodesAreCategories(t *testing.T) {
	const category = `"kind": "category"`
	for _, c := range []struct{ cells, setting, words, labels string }{
		{cells: "up|Left|right|left|left", words: "left|right|up", labels: "[2 0 1 0]"},
		{cells: "b c|B\u00a0 C|a|D|b c", words: "a|b c|D", labels: "[1 1 0 2]"},
		{cells: "none|mild|severe", words: "mild|none|severe", labels: "[1 0 2 1]"},
		{cells: "A+|A-|A", words: "A|A+|A-", labels: "[1 2 0 1]"},
		{cells: "yes|no|maybe", words: "maybe|no|yes", labels: "[2 1 0 2]"},
		{cells: "20-29|30-39|more than 70", words: "20-29|30-39|more than 70", labels: "[0 1 2 0]"},
		{cells: `=1+1|"a,b"|'c`, words: "'c|=1+1|a,b", labels: "[1 2 0 1]"},
		{cells: "b||a", setting: `"blank": "other"`, words: "a|b|other", labels: "[1 2 0 1]"},
		{cells: "T|N|F", setting: category, words: "F|N|T", labels: "[2 1 0 2]"},
		{cells: "1st|2nd|3rd", setting: category, words: "1st|2nd|3rd", labels: "[0 1 2 0]"},
		{cells: "10|2.0|-1|2", setting: category, words: "-1|2|10", labels: "[2 1 0 1]"},
		{cells: "EU|na|AS", setting: `"words": ["NA", "EU", "AS", "OC"]`, words: "NA|EU|AS|OC", labels: "[1 0 2 1]"},
		{cells: "5|1|3", setting: `"words": ["a", "b", "c"]`, words: "a|b|c", labels: "[2 0 1 2]"},
		{cells: "1.0|2.0|3.0", setting: `"words": ["3", "2", "1"]`, words: "3|2|1", labels: "[2 1 0 2]"},
		{cells: "1|9", setting: `"words": ["a", "b", "c"], "codes": [9, 5, 1]`, words: "a|b|c", labels: "[2 0 2 0]"},
	} {
		settings := ""
		if c.setting != "" {
			settings = declare(c.setting)
		}
		set := sixImages(t, settings).mustOpen(column(",", c.cells))
		want := dataset.Category("x", strings.Split(c.words, "|")...)
		got := set.Info().Variables[0]
		if labels := fmt.Sprint(firstLabels(set, 4)); !reflect.DeepEqual(got, want) || labels != c.labels {
			t.Errorf("%s gives %s of %+v", c.cells, labels, got)
		}
		readsBack(t, set)
	}
	set := sixImages(t, "").mustOpen(column(",", "a|b|c|a|d|a"))
	testkit.Holds(t, notes(set), "x is a category (a: 3, b: 1, c: 1, d: 1), and no training image has d")
	set = sixImages(t, declare(category)).mustOpen(column(",", "2|1"))
	if v := set.Info().Variables[0]; !v.Binary || v.Raw(1) != 2 {
		t.Errorf("two codes give %+v", v)
	}
}

func TestBadCategories(t *testing.T) {
	for _, c := range []struct{ cells, setting, phrase string }{
		{cells: "a|b|d", setting: `"words": ["a", "b", "c"]`, phrase: `line 4, column x: "d" is none of the words`},
		{cells: "1|2", setting: `"words": ["a", "b", "c"]`, phrase: `List the number of each word in "codes"`},
		{cells: "1|4", setting: `"words": ["a", "b", "c"], "codes": [1, 2, 3]`, phrase: "line 3, column x: 4 is none"},
		{cells: "1|2", setting: `"words": ["a", "b", "c"], "codes": [1, 2]`, phrase: "2 codes and 3 words"},
		{cells: "1|2", setting: `"words": ["a", "b", "c"], "codes": [1, 2, 2]`, phrase: "codes are the same"},
		{cells: "a|b", setting: `"words": ["a", "b", " A"]`, phrase: "twice"},
		{cells: "a|b|c", setting: `"scale": 2`, phrase: "has no centre or scale"},
		{cells: "a|b|c", setting: `"kind": "binary"`, phrase: "is binary, but it has 3 values"},
		{cells: "a b|c|a-b|a b", setting: `"blank": 0`, phrase: `line 4, column x: "a b" and "a-b" look like one`},
		{cells: "open|shut|ｏｐｅｎ.", setting: `"blank": 0`, phrase: "look like one word"},
		{cells: "1|2|3|oops", setting: `"blank": 0`, phrase: `"oops" is not a number`},
	} {
		sixImages(t, declare(c.setting)).refuses(column(",", c.cells), c.phrase)
	}
	w := newWorkspace(t, "x")
	for n, phrase := range map[int]string{20: "20 different values in 20 rows", 65: "the limit for a category is 64"} {
		w.write("labels.csv", table("x,y", n, func(i int) string { return fmt.Sprintf("id%d,0", i) }))
		_, err := folder.OpenTable(t.Context(), w.dir, folder.Options{})
		testkit.Fails(t, err, phrase, "Free text or an id")
	}
	w.write("labels.csv", "x,y\n"+strings.Repeat("male,0\nfemale,0\n", 6)+"femal,0\n")
	_, err := folder.OpenTable(t.Context(), w.dir, folder.Options{})
	testkit.Fails(t, err, `line 14, column x: "femal" is in only this row`)
	w.write("dataset.json", "{"+declare(`"kind": "category"`)+"}")
	testkit.Must(folder.OpenTable(t.Context(), w.dir, folder.Options{}))
}

func TestACategoryDependsOnNeitherTheOrderOfTheRowsNorThoseLeftOut(t *testing.T) {
	w := newWorkspace(t, "x, y")
	w.images(numbered("%d.png", 24)...)
	cells := []string{"Up", "up", "UP", "left", "Left", "far  right"}
	var rows []string
	for i := range 24 {
		rows = append(rows, fmt.Sprintf("%d.png,%s,%d", i, cells[i%len(cells)], i))
	}
	open := func(rows []string) dataset.Info {
		return testkit.Must(w.open("file,x,y\n"+strings.Join(rows, "\n"), folder.Options{SkipMissing: true})).Info()
	}
	want := open(rows)
	if !slices.Equal(want.Variables[0].Words, []string{"far right", "Left", "UP"}) {
		t.Fatal(want.Variables[0])
	}
	w.images("extra.png")
	rows = append(rows, "extra.png,down,")
	random := seed.Rand(1, "rows")
	for range 10 {
		random.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
		if got := open(rows); got.Key != want.Key || !reflect.DeepEqual(got.Variables, want.Variables) {
			t.Fatalf("%v gives %+v", rows, got.Variables)
		}
	}
}

// FuzzTable checks that a table which opens at all gives sound variables.
func FuzzTable(f *testing.F) {
	f.Add("x,subject,split\na,p,train\nb,p,train\nc,q,test\n", `{}`)
	f.Add("x;y\n1;2,5\n2;3\n3;\n", `{"variables": [{"name": "x", "words": ["a", "b", "c"], "codes": [3, 2, 1]}]}`)
	f.Add("x,y\n1,a\n2,b\n", `{"subject": "y", "variables": [{"name": "x", "words": ["m", "f"], "blank": 1}]}`)
	f.Add("x,y\n1,+\n2,-\n0,\n", `{"variables": [{"name": "x", "kind": "category"}]}`)
	f.Fuzz(func(t *testing.T, labels, settings string) {
		w := withoutGraph(t)
		w.write("labels.csv", labels)
		w.write("dataset.json", settings)
		set, err := folder.OpenTable(t.Context(), w.dir, folder.Options{SkipMissing: true})
		if err != nil {
			return
		}
		for v, variable := range set.Info().Variables {
			for i := range set.Len() {
				label := set.Item(i).Labels[v]
				if _, found := variable.Word(label); variable.IsCategory() && (!found || len(variable.Words) < 3) {
					t.Fatalf("%v is no value of %+v", label, variable)
				}
			}
		}
	})
}

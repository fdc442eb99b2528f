//go:build browser

package browsertest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/notebook"
	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

// outputsAfterEdit runs a lesson as far as the cell that holds last, with one text replaced and one cell added.
// It returns all that the cells show, as a reader sees it in a page.
func outputsAfterEdit(t *testing.T, dir, lesson, last string, edit *strings.Replacer, added string) string {
	content := testkit.Must(os.ReadFile(filepath.Join(clone, "notebooks", lesson+".ipynb")))
	var file map[string]any
	testkit.OK(t, json.Unmarshal(content, &file))
	var cells []map[string]any
	add := func(source string) {
		cells = append(cells, map[string]any{
			"cell_type": "code", "id": fmt.Sprint("cell-", len(cells)), "source": source,
			"metadata": map[string]any{}, "outputs": []any{}, "execution_count": nil,
		})
	}
	for _, cell := range testkit.Must(notebook.Parse(content)).Cells {
		if cell.Type != "code" {
			continue
		}
		add(edit.Replace(string(cell.Source)))
		if strings.Contains(string(cell.Source), last) {
			break
		}
	}
	add(added)
	file["cells"] = cells
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "edited.ipynb"), testkit.Must(json.Marshal(file)), 0o666))
	mustRun(t, dir, "check --save edited.ipynb")
	mustRun(t, dir, "export edited.ipynb --out pages")

	p := open(t, "file://"+filepath.Join(dir, "pages", "edited.html"))
	outputs := p.MustEval(`() => [...document.querySelectorAll('.output')].map(o => o.innerText).join('\n')`)
	return outputs.Str() + p.MustEval(chartTitles).Str()
}

func TestTheToursSecondExerciseNamesTheModelThatItTrains(t *testing.T) {
	edit := strings.NewReplacer(`modelName = "scmvae"`, `modelName = "causalvae"`)
	const wholeDivision = "import \"cfrlab/lib/exercise\"\n%%\nnb.Show(exercise.Check(\"6.1\", 1/4))"
	shown := outputsAfterEdit(t, t.TempDir(), "00-tour", "QualityTable", edit, wholeDivision)
	testkit.Holds(t, shown, "causalvae", "Theorem 1 is the paper's", "Minimality: whether",
		"Your answer is 0. In Go, dividing whole numbers drops the fraction")
	if strings.Contains(shown, "scmvae") || strings.Contains(shown, "SCM-VAE") {
		t.Error(shown)
	}
}

func TestLesson11TakesAFolderWithOtherVariables(t *testing.T) {
	dir := t.TempDir()
	labels := "file,level,side\n"
	for i := range 60 {
		image := picture.New(16, 16)
		image.Pix[3*(i%3)] = uint8(4 * i)
		testkit.OK(t, image.Write(filepath.Join(dir, "own", fmt.Sprint(i, ".png"))))
		labels += fmt.Sprintf("%d.png,%d,%s\n", i, 4*i, []string{"left", "middle", "right"}[i%3])
	}
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "own", "labels.csv"), []byte(labels), 0o666))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "own", "graph.dag"), []byte("level -> side"), 0o666))
	edit := strings.NewReplacer(`dataFolder = "made-up-fruit"`, `dataFolder = "own"`)
	shown := outputsAfterEdit(t, dir, "11-your-own-data", "study.Run", edit, "")
	testkit.Holds(t, shown, "no fruit is drawn", "SCM-VAE on our own data", "scmvae")
	if _, err := os.Stat(filepath.Join(dir, "made-up-fruit")); err == nil {
		t.Error("the lesson drew its fruit")
	}
}

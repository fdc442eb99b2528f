//go:build browser

package browsertest

import (
	"strconv"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

// slidersSource has a data set of the cell's own type, which no other process could open.
const slidersSource = `import (
	"cfrlab/datasets/scene"
	"cfrlab/lib/dag"
	"cfrlab/lib/models"
	"cfrlab/lib/nb"
	"cfrlab/lib/sliders"
)
type mine struct{ *scene.Set }
%%
data := mine{nb.Must(scene.New(nb.Must(dag.Parse("a, b -> c : 0.6")), 1))}
model := nb.Must(models.Train(nb.Context(), models.Config{Data: data, Steps: 40}))
nb.Check(sliders.Show(nb.Context(), model))` + reportProcess

func (u user) pictures() []string {
	return valueOf[[]string](u, "[..."+inWidget(".pictures")+".querySelectorAll('img')].map(i => i.src)")
}

// setSecondVariable moves the second slider. Its variable must cause all later ones, and not the first.
func (u user) setSecondVariable() {
	values := "[..." + inWidget(".variables") + ".querySelectorAll('.value')].map(v => v.textContent)"
	u.until(widgetIsLive)
	pictures := u.pictures()
	latents := valueOf[[]string](u, values)
	if len(pictures) != 3 {
		u.t.Fatalf("%d pictures, want the input, the model's and the truth", len(pictures))
	}
	u.clickAt(u.across(inWidget(".variables .line:nth-child(2) [type=range]"), 0.25))
	u.until(widgetIsLive)
	for k, picture := range u.pictures() {
		if same := picture == pictures[k]; same != (k == 0) {
			u.t.Errorf("picture %d: staying the same is %v", k, same)
		}
	}
	for v, value := range valueOf[[]string](u, values) {
		if same := value == latents[v]; same != (v == 0) {
			u.t.Errorf("variable %d goes from %v to %v", v, latents[v], value)
		}
	}
}

func moveSliders(u user) {
	const notebook = "a-model.ipynb"
	u.writeCells(notebook, slidersSource, laterSource)
	u.openFromFileBrowser(notebook)
	u.step("sliders on the cell's own data set", func(u user) {
		u.runAll()
		u.seesOutput("a later cell ran")
		u.setSecondVariable()
		value := inWidget(".variables .line:nth-child(2) .value") + ".textContent"
		before := valueOf[string](u, value)
		u.hit(input.ArrowRight)
		u.until(value + " != " + strconv.Quote(before))
	})
	u.step("Run All again replaces the sliders", func(u user) {
		old := u.process()
		u.runAll()
		u.outlives(old)
		u.setSecondVariable()
	})
	u.step("the sliders end with their kernel", func(u user) {
		u.menu("Kernel", "Shut Down Kernel")
		u.outlives(u.process())
		u.seesLost("has no kernel")
	})
}

func TestPlayground(t *testing.T) {
	u := inChromium(t)
	u.driver.(chromium).page.tall()
	u.writeCells(editorNotebook, editorSource)
	u.openFromFileBrowser(editorNotebook)
	u.runAll()
	u.until(widgetIsLive)
	u.openFromFileBrowser("playground.ipynb")
	u.step("the sliders move", func(u user) {
		u.runCourse(4)
		u.setSecondVariable()
	})
	u.step("an editor in another notebook still saves", func(u user) {
		u.click(withText(".lm-TabBar-tabLabel", editorNotebook))
		u.until(widgetIsLive)
		u.addEdge("a", "c")
		u.holds(startGraph + "\na -> c")
	})
}

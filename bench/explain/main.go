// Command explain measures how well study.Explain predicts what study.Run measures, and prints the tables of
// docs/explain.md. Run it from the repository's root:
//
//	go run ./bench/explain [-only REGEXP] [-photos DIR] [-images N]
//
// It trains the models that the store lacks. It times the grid only if the store lacks its cells, which
// cfrlab store prune --kind cell removes.
//
// Read main.go first. accuracy.go has the figures.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"regexp"
	"syscall"
	"time"

	"cfrlab/datasets"
	"cfrlab/datasets/pendulum"
	"cfrlab/datasets/scene"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/ers"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/study"
)

const eightVariables = `a -> b : 0.8
	a -> c : 0.5
	b, c -> d : 0.45
	d, e -> f : 0.6
	f -> g : 0.7
	c, g -> h : 0.5`

// workbenchGraph is the first hypothesis of the workbench notebook.
const workbenchGraph = "a -> b : 0.8\na -> c : 0.5\nb, c -> d : 0.45"

// edit is a change to a data set's graph.
type edit struct {
	data         dataset.Set
	title, graph string
}

func edits() []edit {
	workbench := sceneOf(workbenchGraph)
	return []edit{
		{data: workbench, title: "b causes a", graph: "b -> a : 0.8\na -> c : 0.5\nb, c -> d : 0.45"},
		{data: workbench, title: "no c → d", graph: "a -> b : 0.8\na -> c : 0.5\nb -> d : 0.45"},
		{data: pendulum.Default(), title: "no light → shadow_length",
			graph: "angle -> shadow_length : 0.603\nangle, light -> shadow_position : 0.603"},
	}
}

// editSteps is the workbench's length of training.
const editSteps = 1500

// world is a data set, with the models that are measured on it.
type world struct {
	name   string
	data   dataset.Set
	models []string
}

var (
	ctx    = context.Background()
	images = flag.Int("images", 500, "number of test images")
)

// must returns value, or stops the command if there is an error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	only := flag.String("only", "", "print the rows whose first two columns match this")
	photos := flag.String("photos", "", "also measure scmvae on the data set in this folder")
	flag.Parse()
	wanted := regexp.MustCompile(*only)

	vaes := []string{"scmvae", "causalvae"}
	worlds := []world{
		{name: "Pendulum", data: pendulum.Default(), models: append(vaes, "causaldiffae")},
		{name: "Flow", data: must(datasets.Load(ctx, "flow", datasets.Options{})), models: vaes},
		{name: "scene of 4", data: sceneOf(scene.DefaultGraph), models: vaes},
		{name: "scene of 8", data: sceneOf(eightVariables), models: vaes},
	}
	if *photos != "" {
		data := must(datasets.Load(ctx, *photos, datasets.Options{}))
		worlds = append(worlds, world{name: "photographs", data: data, models: []string{"scmvae"}})
	}
	for _, m := range []metric.Metric{metric.Paired, metric.Frechet} {
		fmt.Printf("\n| data | model, %s | median factor | pairs | ordered rightly | by ERS | time |\n", m.Title())
		for _, w := range worlds {
			for _, model := range w.models {
				if row := fmt.Sprintf("%s | %s", w.name, model); wanted.MatchString(row + " " + string(m)) {
					fmt.Printf("| %s | %s |\n", row, predictGrid(config(w.data, model, m)))
				}
			}
		}
	}
	fmt.Println("\n| data | edit | median factor | pairs | ordered rightly | by ERS | with the edit ignored |")
	for _, edit := range edits() {
		if row := fmt.Sprintf("%s | %s", edit.data.Info().Name, edit.title); wanted.MatchString(row + " edited") {
			fmt.Printf("| %s | %s |\n", row, predictEdit(edit.data, must(dag.Parse(edit.graph))))
		}
	}
}

func sceneOf(graph string) dataset.Set {
	return must(scene.New(must(dag.Parse(graph)), scene.DefaultNoise))
}

func config(data dataset.Set, model string, m metric.Metric) study.Config {
	train := models.Config{Data: data, Model: model}
	return study.Config{Train: train, Metric: m, Images: *images, Severities: []int{2, 4}}
}

// cpuTime is what the process has used so far. Unlike the clock, it does not count other programs' work.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// predictGrid compares an explanation with the study of the same configuration.
func predictGrid(c study.Config) string {
	// One cell first, so that neither side is timed while it trains or measures the quality card.
	warmUp := c
	warmUp.Severities = []int{1}
	warmUp.Corruptions = must(c.Plan(ctx)).Corruptions[:1]
	must(study.Explain(ctx, warmUp))

	start := cpuTime()
	e := must(study.Explain(ctx, c))
	explaining := cpuTime() - start
	s := must(study.Run(ctx, c))
	measuring := cpuTime() - start - explaining

	times := fmt.Sprintf("%.1f s of %.1f s", explaining.Seconds(), measuring.Seconds())
	if measuring < explaining/2 {
		times = fmt.Sprintf("%.1f s; the grid was stored", explaining.Seconds())
	}
	return fmt.Sprintf("%s | %s", compare(e.Cells, s, s.Scores), times)
}

// predictEdit compares the prediction for an edited graph with a model that is trained under it.
// The last figure is that of predicting the old model's distances, as if the graph had not been edited.
func predictEdit(data dataset.Set, edited *dag.Graph) string {
	c := config(data, "scmvae", metric.Paired)
	c.Train.Steps = editSteps
	e := must(study.Explain(ctx, c))
	forecast := must(e.UnderGraph(ctx, edited))
	c.Train.Graph = edited
	s := must(study.Run(ctx, c))
	scores := must(ers.Score(ctx, edited))
	ignored := compare(e.Cells, s, scores)
	predicted := compare(forecast.Cells, s, scores)
	return fmt.Sprintf("%s | %.2f, %.0f%%", predicted, ignored.factor, ignored.percent(ignored.right))
}

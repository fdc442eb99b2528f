//go:build browser

package chart

import (
	"cmp"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/setup"
	"cfrlab/internal/testkit"
)

// inBrowser shows charts in Chromium, and stores in result what a script returns.
// The script is the body of an async function, whose argument lists the ECharts instances.
func inBrowser(t *testing.T, charts []*Chart, script string, result any) {
	page := `<!doctype html><meta charset="utf-8"><body><script>` +
		string(testkit.Must(setup.ECharts.Read(t.Context()))) + "</script>"
	for _, c := range charts {
		page += c.HTML()
	}
	page += `<script>onload = async () => {
		const charts = [...document.querySelectorAll(".cfr-chart > div")].map(echarts.getInstanceByDom);
		const result = await (async charts => {` + script + `})(charts);
		document.body.replaceChildren(document.createElement("output"));
		document.querySelector("output").textContent = JSON.stringify(result);
	}</script>`
	chromium := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("CFRLAB_CHROMIUM"), "chromium"),
		"--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update",
		"--user-data-dir="+t.TempDir(), "--dump-dom", "file://"+testkit.File(t, "charts.html", page))
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox")
	}
	found := regexp.MustCompile(`<output>(.*)</output>`).FindSubmatch(testkit.Must(chromium.Output()))
	if found == nil {
		t.Fatal("the page's script failed")
	}
	testkit.OK(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), result))
}

func TestLiveChartsShowTheTextOfTheStaticOnes(t *testing.T) {
	charts := gallery(t)
	var live [][]string
	inBrowser(t, charts, `return charts.map(chart =>
		chart.getZr().storage.getDisplayList(true).map(shape => shape.style.text).filter(Boolean))`, &live)
	set := func(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
	for k, c := range charts {
		sameList(t, c.Name(), set(live[k]), set(parseSVG(t, c.SVG()).texts()))
	}
}

func TestDownloadsAreNamedAndFollowTheLegend(t *testing.T) {
	c := Bars(Axes{Title: "Two series"}, []string{"a"},
		Series{Name: "kept", Values: []float64{1}, Colour: "#123456"},
		Series{Name: "dropped", Values: []float64{2}, Colour: "#654321"})
	var saved struct{ Names, Contents []string }
	inBrowser(t, []*Chart{c}, `
		const names = [], contents = [];
		HTMLAnchorElement.prototype.click = function () { names.push(this.download) };
		window.Blob = function (parts) { contents.push(parts[0]) };
		URL.createObjectURL = () => "";
		charts[0].dispatchAction({ type: "legendToggleSelect", name: "dropped" });
		const buttons = charts[0].getOption().toolbox[0].feature;
		buttons.mySVG.onclick();
		buttons.myCSV.onclick();
		return { names: [...names, buttons.saveAsImage.name], contents };`, &saved)
	sameList(t, "names", saved.Names, []string{"two-series.svg", "two-series.csv", "two-series"})
	svg := saved.Contents[0]
	testkit.Holds(t, strings.Join(parseSVG(t, svg).texts(), " "), "kept")
	testkit.Holds(t, svg, "#123456")
	if strings.Contains(svg, "dropped") || strings.Contains(svg, "#654321") {
		t.Error("the SVG has the series that was switched off")
	}
	same(t, "CSV", saved.Contents[1], "\ufeff"+c.CSV())
}

// shapesScript lists, for each chart, the text and the fill of every shape that it has drawn.
const shapesScript = `return charts.map(chart => chart.getZr().storage.getDisplayList(true)
	.map(shape => ({ text: shape.style.text, fill: shape.style.fill })))`

type drawnShape struct{ Text, Fill string }

func TestLiveChartsKeepNamesAndKindsApart(t *testing.T) {
	twoLongNames := Bars(Axes{}, []string{"a"},
		Series{Name: longName + "1" + longName, Values: []float64{1}},
		Series{Name: longName + "2" + longName, Values: []float64{2}})
	var shapes [][]drawnShape
	inBrowser(t, []*Chart{twoLongNames, Margins(report(1, 5)), Margins(report(0, 5))}, shapesScript, &shapes)

	var entries []string
	for _, shape := range shapes[0] {
		if strings.HasPrefix(shape.Text, "a long name") {
			entries = append(entries, shape.Text)
		}
	}
	same(t, "legend entries", distinct(entries), 2)

	uses := func(chart int, colour string) bool {
		return slices.ContainsFunc(shapes[chart], func(shape drawnShape) bool { return shape.Fill == colour })
	}
	if !uses(1, boundColour) || uses(2, boundColour) || !uses(2, measuredColour) {
		t.Errorf("a measured margin alone is drawn as %v", shapes[2])
	}
}

func TestATipShowsTheCauseOnTheLeftOfItsArrow(t *testing.T) {
	var left struct{ Cause, Arrow, Effect float64 }
	inBrowser(t, []*Chart{Graph(score(t, "אב -> גד"))}, `
		const edge = { componentType: "series", seriesIndex: 0, dataType: "edge", dataIndex: 0 };
		const tip = document.body.appendChild(charts[0].getOption().tooltip[0].formatter(edge));
		const left = letter => {
			const range = new Range(), at = tip.textContent.indexOf(letter);
			range.setStart(tip.firstChild, at);
			range.setEnd(tip.firstChild, at + 1);
			return range.getBoundingClientRect().left;
		};
		return { cause: left("א"), arrow: left("→"), effect: left("ג") };`, &left)
	if left.Cause >= left.Arrow || left.Arrow >= left.Effect {
		t.Errorf("the tip's letters start at %+v", left)
	}
}

func TestTheDownloadOfAScoreChartHasTheScoresShown(t *testing.T) {
	scores := score(t, "a, b -> c")
	var saved []string
	inBrowser(t, []*Chart{Graph(scores), EdgeScores(scores)}, `
		const contents = [];
		HTMLAnchorElement.prototype.click = () => {};
		window.Blob = function (parts) { contents.push(parts[0]) };
		URL.createObjectURL = () => "";
		charts.forEach(chart => chart.getOption().toolbox[0].feature.myCSV.onclick());
		return contents;`, &saved)
	same(t, "downloads", len(saved), 2)
	for _, csv := range saved {
		testkit.Holds(t, csv, "a,c,1,0.557", ",c,,1.115") // see TestScoreChartsSaveTheScoresOfVariablesToo
	}
}

// Replaces the static picture in box with a live ECharts chart. live is a liveChart of echarts.go.
// The box fires "cfr-ready" once it is drawn, and "cfr-click" at a click on a graph's node or edge.
async function (box, live) {
  const jupyter = document.getElementById("jupyter-config-data");
  if (!window.echarts && !jupyter) return;
  const loadECharts = () => new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = JSON.parse(jupyter.textContent).baseUrl + "kernelspecs/cfrlab/echarts.min.js";
    script.onload = resolve;
    script.onerror = reject;
    document.head.append(script);
  });
  window.cfrlabECharts ??= window.echarts ? Promise.resolve() : loadECharts();
  try {
    await window.cfrlabECharts;
  } catch {
    return; // the static picture stays
  }

  const picture = box.querySelector("img");
  const canvas = document.createElement("div");
  let chart;
  let selected = {}; // whether each series is switched on in the legend

  // The colours of all that is not data, as an ECharts theme.
  function theme(colours) {
    const text = { color: colours.text };
    const axis = lines => ({
      axisLabel: text,
      nameTextStyle: text,
      axisLine: { lineStyle: { color: colours.axis } },
      splitLine: { lineStyle: { color: lines } },
    });
    return {
      backgroundColor: colours.background,
      title: { top: 3, textStyle: text },
      legend: { textStyle: text },
      visualMap: { textStyle: text },
      toolbox: { iconStyle: { borderColor: colours.axis } },
      categoryAxis: axis(colours.background),
      valueAxis: axis(colours.gridline),
      logAxis: axis(colours.gridline),
      graph: { label: { ...text, textBorderColor: colours.background } },
      heatmap: { itemStyle: { borderColor: colours.background } },
      markLine: { lineStyle: text },
    };
  }

  function merge(target, extra) {
    for (const [key, value] of Object.entries(extra)) {
      if (typeof value === "object" && target[key]) merge(target[key], value);
      else target[key] = value;
    }
  }

  // The options, with what JSON cannot carry.
  function options() {
    const option = structuredClone(live.option);
    merge(option, live.extra);
    option.legend.selected = { ...selected };
    option.tooltip = { appendTo: document.body, formatter: tooltip };
    for (const [axis, ticks] of Object.entries(live.ticks)) {
      const { axisTick, axisLabel } = option[axis][0];
      axisTick.customValues = ticks.map(tick => tick.value);
      axisLabel.customValues = axisTick.customValues;
      axisLabel.formatter = value => ticks.find(tick => tick.value === value)?.label ?? String(value);
    }
    if (live.labels) option.series[0].label.formatter = item => live.labels[item.dataIndex] ?? "";
    if (live.imageSeries) addImages(option.series[live.imageSeries].data);
    return option;
  }

  function addImages(items) {
    const svg = new DOMParser().parseFromString(atob(picture.src.split(",")[1]), "text/html");
    svg.querySelectorAll("image").forEach((image, i) => {
      items[i].symbol = "image://" + image.href.baseVal;
      items[i].symbolSize = [image.width.baseVal.value, image.height.baseVal.value];
    });
  }

  // A tip is an element and not a string, so that names in it stay text.
  function tooltip(item) {
    const text = live.tips[item.dataType === "edge" ? 1 : item.seriesIndex]?.[item.dataIndex];
    if (item.componentType !== "series" || !text) return "";
    const tip = document.createElement("div");
    tip.dir = "ltr";
    tip.style.whiteSpace = "pre";
    tip.textContent = text;
    if (item.seriesIndex === live.imageSeries) {
      const zoom = new Image();
      zoom.src = item.data.symbol.replace("image://", "");
      zoom.style.cssText = "display:block;width:288px;max-height:288px;object-fit:contain;image-rendering:pixelated";
      tip.append(zoom);
    }
    return tip;
  }

  function download(content, type, extension) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([content], { type }));
    link.download = live.name + "." + extension;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  // The file is on white, and leaves out the series that are switched off.
  function saveSVG() {
    const option = options();
    option.legend.data = option.legend.data?.filter(name => selected[name] !== false);
    option.series = option.series.filter(series => selected[series.name] !== false);
    const settings = { renderer: "svg", ssr: true, width: live.width, height: live.height };
    const vector = window.echarts.init(null, theme(live.light), settings);
    vector.setOption(option);
    download(vector.renderToSVGString(), "image/svg+xml", "svg");
    vector.dispose();
  }

  // The byte-order mark tells a spreadsheet that the file is UTF-8.
  const saveCSV = () => download("\ufeff" + live.csv, "text/csv", "csv");

  // A button's icon is its format's name, in letters that are drawn as paths.
  function button(format) {
    const strokes = {
      P: "m0 8v-8h5v4h-5", N: "m0 8v-8l5 8v-8", G: "m5 0h-5v8h5v-4h-2",
      S: "m5 0h-5v4h5v4h-5", V: "l2.5 8l2.5 -8", C: "m5 0h-5v8h5",
    };
    const letters = [...format].map((letter, i) => `M${7 * i} 0` + strokes[letter]);
    return { title: "Save as " + format, icon: "path://" + letters.join("") };
  }

  const toolbox = () => ({
    right: 4, top: 0, itemSize: 20, showTitle: false,
    feature: {
      saveAsImage: { ...button("PNG"), pixelRatio: 2, name: live.name },
      mySVG: { ...button("SVG"), onclick: saveSVG },
      myCSV: { ...button("CSV"), onclick: saveCSV, show: Boolean(live.csv) },
    },
  });

  function clicked({ dataType, dataIndex, event }) {
    const hit = dataType === "edge" ? { edge: live.edges[dataIndex] } : { variable: live.variables?.[dataIndex] };
    if (!hit.edge && !hit.variable) return;
    const detail = { ...hit, shift: event.event.shiftKey };
    box.dispatchEvent(new CustomEvent("cfr-click", { bubbles: true, detail }));
  }

  // The graph editor calls this with each new chart.
  box.cfrShow = next => {
    live = next;
    const { width, height } = live;
    canvas.style.width = width + "px";
    canvas.style.height = height + "px";
    if (chart.getWidth() !== width || chart.getHeight() !== height) chart.resize({ width, height });
    chart.setOption({ ...options(), toolbox: toolbox() }, { notMerge: true });
  };

  // ECharts takes a theme only when a chart is made, so a change of JupyterLab's theme makes a new one.
  function draw() {
    const dark = document.body.dataset.jpThemeLight === "false";
    const size = { width: live.width, height: live.height };
    chart?.dispose();
    chart = window.echarts.init(canvas, theme(dark ? live.dark : live.light), size);
    chart.on("click", clicked);
    chart.on("legendselectchanged", event => { selected = event.selected; });
    box.cfrShow(live);
  }

  box.replaceChildren(canvas);
  draw();
  box.dispatchEvent(new CustomEvent("cfr-ready", { bubbles: true }));
  new MutationObserver(draw).observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
}

async function (box, spec) {
  const jupyter = document.getElementById("jupyter-config-data");
  if (!window.echarts && !jupyter) return;
  window.cfrlabECharts ??= window.echarts ? Promise.resolve() : new Promise((loaded, failed) => {
    const script = document.createElement("script");
    script.src = JSON.parse(jupyter.textContent).baseUrl + "kernelspecs/cfrlab/echarts.min.js";
    Object.assign(script, { onload: loaded, onerror: failed });
    document.head.append(script);
  });
  try { await window.cfrlabECharts; } catch { return; } // the static picture stays

  // What JSON cannot carry, and go-echarts cannot say.
  const completed = () => {
    const text = p => spec.tips[p.dataType === "edge" ? 1 : p.seriesIndex]?.[p.dataIndex] ?? "";
    const option = spec.option, series = option.series[0];
    option.animation = false;
    option.toolbox = { right: 4, feature: { saveAsImage: { title: "Save", pixelRatio: 2, name: "chart" } } };
    option.tooltip = { appendTo: document.body, formatter(p) {
      if (p.componentType !== "series" || !text(p)) return "";
      const tip = document.createElement("div");
      tip.style.whiteSpace = "pre";
      tip.textContent = text(p);
      if (p.data.symbol?.startsWith("image://")) {
        const zoom = Object.assign(new Image(), { src: p.data.symbol.slice(8) });
        zoom.style.cssText = "display:block;width:288px;max-height:288px;object-fit:contain;image-rendering:pixelated";
        tip.append(zoom);
      }
      return tip;
    } };
    if (spec.labels) series.label.formatter = p => spec.labels[p.dataIndex] ?? "";
    if (series.type === "graph") {
      // Only the last stretch of a bent edge has a head.
      for (const link of series.links) if (!series.data[link.target].symbolSize) link.symbol = ["none", "none"];
    }
    for (const s of option.series) if (s.markLine) Object.assign(s.markLine, { silent: true, precision: 12, symbolSize: [8, 1.5] });

    if (series.type === "heatmap" && option.xAxis[1]) option.xAxis[1].z = 5; // its lines part the blocks
    return option;
  };

  const canvas = document.createElement("div");
  box.replaceChildren(canvas);
  let chart;
  // The editor calls this with each new graph.
  box.cfrShow = next => {
    spec = next;
    Object.assign(canvas.style, { width: spec.width + "px", height: spec.height + "px" });
    if (chart.getWidth() !== spec.width || chart.getHeight() !== spec.height) chart.resize({ width: spec.width, height: spec.height });
    chart.setOption(completed(), true);
  };
  const draw = () => {
    const dark = document.body.dataset.jpThemeLight === "false";
    const [ink, paper, rule] = dark ? ["#e2e5e9", "#111111", "#363b42"] : ["#24292f", "#ffffff", "#e3e6ea"];
    const axis = { axisTick: { show: false }, axisLabel: { color: ink }, nameTextStyle: { color: ink }, axisLine: { lineStyle: { color: "#8c959f" } }, splitLine: { lineStyle: { color: rule } } };
    chart?.dispose();
    chart = window.echarts.init(canvas, {
      backgroundColor: paper, textStyle: { color: ink, fontFamily: "Arial, Helvetica, sans-serif" }, toolbox: { iconStyle: { borderColor: "#8c959f" } },
      title: { top: 6, textStyle: { color: ink, fontSize: 14 } }, legend: { top: 30, left: 0, textStyle: { color: ink } },
      categoryAxis: { ...axis, splitLine: { lineStyle: { color: paper, width: 5 } } }, valueAxis: axis, logAxis: axis, visualMap: { textStyle: { color: ink } },
      graph: { label: { color: ink, textBorderColor: paper, textBorderWidth: 3 } },
      heatmap: { itemStyle: { borderColor: paper, borderWidth: 1 } }, markLine: { lineStyle: { color: ink } },
    }, { width: spec.width, height: spec.height });
    chart.on("click", ({ dataType, dataIndex, event }) => {
      const detail = { [dataType === "edge" ? "edge" : "variable"]: (dataType === "edge" ? spec.edges : spec.variables)?.[dataIndex] };
      if (detail.edge ?? detail.variable) box.dispatchEvent(new CustomEvent("cfr-click", { bubbles: true, detail: { ...detail, shift: event.event.shiftKey } }));
    });
    box.cfrShow(spec);
  };
  draw();
  box.dispatchEvent(new CustomEvent("cfr-ready", { bubbles: true }));
  new MutationObserver(draw).observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
}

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

  const save = (content, type, extension) => {
    const href = URL.createObjectURL(new Blob([content], { type }));
    Object.assign(document.createElement("a"), { href, download: "chart." + extension }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  const button = (name, onclick) => ({ title: "Save as " + name, onclick, icon: "path://" + [...name].map((letter, i) => `M${7 * i} 0` + {
    P: "m0 8v-8h5v4h-5", N: "m0 8v-8l5 8v-8", G: "m5 0h-5v8h5v-4h-2", S: "m5 0h-5v4h5v4h-5", V: "l2.5 8l2.5 -8", C: "m5 0h-5v8h5",
  }[letter]).join("") });
  const saveSVG = () => {
    const vector = window.echarts.init(null, theme, { renderer: "svg", ssr: true, width: spec.width, height: spec.height });
    vector.setOption({ ...completed(), toolbox: { show: false } });
    save(vector.renderToSVGString(), "image/svg+xml", "svg");
    vector.dispose();
  };
  const images = spec.option.series[1]?.name === "images" && spec.option.series[1].type === "scatter" ? spec.option.series[1].data : [];
  if (images.length) [...atob(box.querySelector("img").src.split(",")[1]).matchAll(/<image [^>]*width="(.*?)" height="(.*?)" href="(.*?)"/g)]
    .forEach(([, w, h, href], i) => Object.assign(images[i], { symbol: "image://" + href, symbolSize: [+w, +h] }));

  // What JSON cannot carry, and go-echarts cannot say.
  const completed = () => {
    const text = p => spec.tips[p.dataType === "edge" ? 1 : p.seriesIndex]?.[p.dataIndex] ?? "";
    const option = spec.option, series = option.series[0];
    option.animation = false;
    option.toolbox = { right: 4, top: 0, itemSize: 20, showTitle: false, feature: {
      saveAsImage: { ...button("PNG"), pixelRatio: 2, name: "chart" }, mySVG: button("SVG", saveSVG),
      myCSV: { ...button("CSV", () => save("\ufeff" + spec.csv, "text/csv", "csv")), show: !!spec.csv },
    } };
    delete option.toolbox.feature.saveAsImage.onclick;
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

    for (const axis of option.yAxis ?? []) if (axis.type === "log") axis.startValue = axis.min; // or bars would hang from 1
    if (series.type === "heatmap" && option.xAxis[1]) option.xAxis[1].z = 5; // its lines part the blocks
    return option;
  };

  const canvas = document.createElement("div");
  box.replaceChildren(canvas);
  let chart, theme;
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
    theme = {
      backgroundColor: paper, textStyle: { color: ink, fontFamily: "Arial, Helvetica, sans-serif" }, toolbox: { iconStyle: { borderColor: "#8c959f" } },
      title: { top: 6, textStyle: { color: ink, fontSize: 14 } }, legend: { top: 30, left: 0, textStyle: { color: ink } },
      categoryAxis: { ...axis, splitLine: { lineStyle: { color: paper, width: 5 } } }, valueAxis: axis, logAxis: axis, visualMap: { textStyle: { color: ink } },
      graph: { label: { color: ink, textBorderColor: paper, textBorderWidth: 3 } },
      heatmap: { itemStyle: { borderColor: paper, borderWidth: 1 } }, markLine: { lineStyle: { color: ink } },
    };
    chart = window.echarts.init(canvas, theme, { width: spec.width, height: spec.height });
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

function (root, send) {
  const find = selector => root.querySelector(selector);
  const named = name => find(`form [name=${name}]`);
  let view;

  const rows = new Map(); // the controls of each edge, by its key
  const keyOf = ({ from, to }) => JSON.stringify([from, to]);
  // Without Unicode's isolates, two right-to-left names would swap sides, and the arrow would point at the cause.
  const isolated = name => `\u2068${name}\u2069`;
  const newRow = ({ from, to }) => {
    const row = find("template").content.firstElementChild.cloneNode(true);
    const name = `${isolated(from)} → ${isolated(to)}`;
    Object.assign(row.querySelector(".name"), { textContent: name, title: name });
    const weigh = ({ target }) => {
      const weight = target.valueAsNumber;
      if (Number.isFinite(weight)) send({ op: "weigh", from, to, weight }, keyOf({ from, to }));
    };
    row.querySelector("[type=range]").oninput = weigh;
    row.querySelector("[type=number]").onchange = weigh;
    for (const button of row.querySelectorAll("button")) button.onclick = () => send({ op: button.name, from, to });
    return row;
  };
  // Rows are kept and not rebuilt, so that a slider stays under the pointer.
  // A slider is moved only when settled, that is, when no later request is waiting.
  const showEdges = settled => {
    const keys = view.edges.map(keyOf);
    for (const [key, row] of rows) {
      if (keys.includes(key)) continue;
      row.remove();
      rows.delete(key);
    }
    view.edges.forEach((e, k) => {
      if (!rows.has(keys[k])) rows.set(keys[k], find(".edges").appendChild(newRow(e)));
      const row = rows.get(keys[k]);
      const limit = Math.max(2, Math.ceil(Math.abs(e.weight)));
      if (settled) Object.assign(row.querySelector("[type=range]"), { min: -limit, max: limit, value: e.weight });
      row.querySelector("[type=number]").value = +e.weight.toPrecision(4);
      row.querySelector(".value").textContent = "ERS " + +e.ers.toPrecision(3);
    });
  };
  const showChart = () => view && find(".cfr-chart").cfrShow?.(view.chart);

  const list = "variables-" + Math.random(); // a notebook may show several editors
  find("datalist").id = list;
  for (const name of ["from", "to"]) named(name).setAttribute("list", list);
  const add = () => {
    send({ op: "add", from: named("from").value.trim(), to: named("to").value.trim(), weight: 1 });
    named("from").value = named("to").value = "";
  };
  find("form").onsubmit = event => {
    event.preventDefault();
    add();
  };
  for (const op of ["drop", "undo", "reset"]) {
    named(op).onclick = () => send({ op, from: named("from").value.trim() });
  }
  // A click on an edge selects its slider, and one on a variable intervenes. Two shift-clicks add an edge.
  root.addEventListener("cfr-click", ({ detail: { variable, edge, shift } }) => {
    if (edge) return rows.get(JSON.stringify(edge))?.querySelector("[type=range]").focus();
    if (!shift) return send({ op: "do", from: variable });
    const second = named("from").value !== "";
    named(second ? "to" : "from").value = variable;
    if (second) add();
  });
  root.addEventListener("cfr-ready", showChart);

  return (answer, settled) => {
    view = answer.view;
    showEdges(settled);
    showChart();
    find(".tables").innerHTML = view.tables; // escaped by the library
    find("datalist").replaceChildren(...view.variables.map(name => new Option(name)));
  };
}

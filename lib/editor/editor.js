function (root, send) {
  const find = selector => root.querySelector(selector);
  const named = name => find(`form [name=${name}]`);
  const cause = named("from");
  const effect = named("to");
  let view;

  // The second click of a double click is ignored, since by then another edge's button may be under the pointer.
  const onSingleClick = (button, action) => {
    button.onclick = event => {
      if (event.detail <= 1) action();
    };
  };

  // JupyterLab cancels what Enter does in a box of a cell's output, so the key itself is watched.
  const onEnter = (box, action) => {
    box.onkeydown = event => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      action(event);
    };
  };

  const rows = new Map(); // the controls of each edge, by its key
  const keyOf = ({ from, to }) => JSON.stringify([from, to]);
  // Without Unicode's isolates, two right-to-left names would swap sides, and the arrow would point at the cause.
  const isolated = name => `\u2068${name}\u2069`;
  function newRow({ from, to }) {
    const row = find("template").content.firstElementChild.cloneNode(true);
    const name = `${isolated(from)} → ${isolated(to)}`;
    Object.assign(row.querySelector(".name"), { textContent: name, title: name });
    const weigh = ({ target }) => {
      const weight = target.valueAsNumber;
      if (Number.isFinite(weight)) send({ op: "weigh", from, to, weight }, keyOf({ from, to }));
    };
    row.querySelector("[type=range]").oninput = weigh;
    const box = row.querySelector("[type=number]");
    box.oninput = () => box.classList.add("typing");
    box.onblur = () => box.classList.remove("typing");
    box.onchange = event => {
      box.classList.remove("typing");
      weigh(event);
    };
    onEnter(box, box.onchange);
    for (const button of row.querySelectorAll("button")) {
      onSingleClick(button, () => send({ op: button.name, from, to }));
    }
    return row;
  }

  // A slider gets a new range only for a weight that it did not set itself, so the range holds still in a drag.
  function showWeight(row, weight, settled) {
    const slider = row.querySelector("[type=range]");
    if (!slider.max || (settled && slider.valueAsNumber !== weight)) {
      const limit = Math.max(2, Math.ceil(Math.abs(weight)));
      Object.assign(slider, { min: -limit, max: limit, value: weight });
    }
    const box = row.querySelector("[type=number]");
    const inUse = box.matches(".typing") || (box.matches(":focus") && !settled);
    if (!inUse) box.value = +weight.toPrecision(4);
  }

  // Rows are kept and not rebuilt, so that a slider stays under the pointer.
  function showEdges(settled) {
    const keys = view.edges.map(keyOf);
    for (const [key, row] of rows) {
      if (keys.includes(key)) continue;
      if (row.matches(":focus-within")) named("undo").focus({ preventScroll: true }); // keeps the keyboard here
      row.remove();
      rows.delete(key);
    }
    view.edges.forEach((edge, k) => {
      if (!rows.has(keys[k])) rows.set(keys[k], find(".edges").appendChild(newRow(edge)));
      const row = rows.get(keys[k]);
      showWeight(row, edge.weight, settled);
      row.querySelector(".value").textContent = "ERS " + +edge.ers.toPrecision(3);
    });
  }

  const list = "variables-" + Math.random(); // a notebook may show several editors
  find("datalist").id = list;
  cause.setAttribute("list", list);
  effect.setAttribute("list", list);

  // take empties a box, so that the next shift-click cannot use its name again.
  function take(box) {
    const name = box.value.trim();
    box.value = "";
    return name;
  }
  const add = () => send({ op: "add", from: take(cause), to: take(effect), weight: 1 });
  find("form").onsubmit = event => {
    event.preventDefault();
    const empty = [cause, effect].find(box => box.value.trim() === "");
    if (!empty) add();
    (empty ?? cause).focus();
  };
  for (const box of [cause, effect]) onEnter(box, () => find("form").requestSubmit());
  onSingleClick(named("drop"), () => send({ op: "drop", from: take(cause) }));
  named("undo").onclick = () => send({ op: "undo" });
  named("reset").onclick = () => send({ op: "reset" });

  // A click on an edge selects its slider, and one on a variable intervenes. Two shift-clicks add an edge.
  root.addEventListener("cfr-click", ({ detail: { variable, edge, shift } }) => {
    if (root.dataset.state !== "live") return;
    if (edge) {
      rows.get(JSON.stringify(edge))?.querySelector("[type=range]").focus();
    } else if (!shift) {
      send({ op: "do", from: variable });
    } else if (cause.value === "") {
      cause.value = variable;
    } else {
      effect.value = variable;
      add();
    }
  });

  const showChart = () => view && find(".cfr-chart").cfrShow?.(view.chart);
  root.addEventListener("cfr-ready", showChart);

  function show(next, settled) {
    // Undo, Reset and the file can also remove the variable that a box names.
    const removed = name => view?.variables.includes(name) && !next.variables.includes(name);
    for (const box of [cause, effect]) {
      if (removed(box.value.trim())) take(box);
    }
    view = next;
    showEdges(settled);
    showChart();
    find(".tests").innerHTML = view.tests; // the library has escaped both
    find(".tables").innerHTML = view.tables;
    find("datalist").replaceChildren(...view.variables.map(name => new Option(name)));
  }
  return { show, look: fresh => ({ op: "look", version: fresh ? "" : view.version }) };
}

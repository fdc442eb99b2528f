function (root, { address, status }) {
  const find = selector => root.querySelector(selector), named = name => find(`form [name=${name}]`);
  const say = (text, refused) => Object.assign(find("[role=status]"), { textContent: text, className: refused ? "refused" : "" });
  const comm = window.gonb_comm;
  if (!comm) return say("This page has lost the editor. Interrupt the kernel and run the cell again: your changes are saved.", true);

  // One edit is under way at a time, and a drag's later positions replace its earlier ones.
  const queue = [];
  let seq = 0, waiting = false, view;
  const flush = () => {
    if (waiting || !queue.length) return;
    waiting = true;
    comm.send(address, JSON.stringify({ seq: ++seq, ...queue.shift() }));
  };
  const send = edit => {
    const last = queue.at(-1);
    if (edit.op === "weigh" && last?.op === "weigh" && last.from === edit.from && last.to === edit.to) queue.pop();
    queue.push(edit);
    flush();
  };

  const rows = new Map();
  const newRow = ({ from, to }) => {
    const row = find("template").content.firstElementChild.cloneNode(true);
    Object.assign(row.querySelector(".ends"), { textContent: `${from} → ${to}`, title: `${from} → ${to}` });
    const weigh = ({ target }) => Number.isFinite(target.valueAsNumber) && send({ op: "weigh", from, to, weight: target.valueAsNumber });
    row.querySelector("[type=range]").oninput = row.querySelector("[type=number]").onchange = weigh;
    for (const button of row.querySelectorAll("button")) button.onclick = () => send({ op: button.name, from, to });
    return row;
  };
  // Rows are kept and not rebuilt, so that a slider stays under the pointer.
  const showEdges = () => {
    const keys = view.edges.map(e => JSON.stringify([e.from, e.to]));
    for (const [key, row] of rows) if (!keys.includes(key)) { row.remove(); rows.delete(key); }
    view.edges.forEach((e, k) => {
      if (!rows.has(keys[k])) rows.set(keys[k], find(".edges").appendChild(newRow(e)));
      const row = rows.get(keys[k]), reach = Math.max(2, Math.ceil(Math.abs(e.weight)));
      if (!queue.length) Object.assign(row.querySelector("[type=range]"), { min: -reach, max: reach, value: e.weight });
      row.querySelector("[type=number]").value = +e.weight.toPrecision(4);
      row.querySelector(".score").textContent = "ERS " + +e.ers.toPrecision(3);
    });
  };
  const showChart = () => view && find(".cfr-chart").cfrShow?.(view.chart);

  comm.subscribe(address + "/reply", (_, message) => {
    const reply = JSON.parse(message);
    if (reply.seq !== seq) return;
    view = reply.view;
    say(reply.error || status, reply.error);
    showEdges();
    showChart();
    find(".tables").innerHTML = view.tables; // escaped by the library
    find("datalist").replaceChildren(...view.variables.map(name => new Option(name)));
    root.dataset.seq = seq;
    waiting = false;
    flush();
  });

  find("datalist").id = address;
  for (const name of ["from", "to"]) named(name).setAttribute("list", address);
  const add = () => {
    send({ op: "add", from: named("from").value.trim(), to: named("to").value.trim(), weight: 1 });
    named("from").value = named("to").value = "";
  };
  find("form").onsubmit = event => { event.preventDefault(); add(); };
  for (const op of ["drop", "undo", "reset", "done"]) named(op).onclick = () => send({ op, from: named("from").value.trim() });
  root.addEventListener("cfr-click", ({ detail: { variable, edge, shift } }) => {
    if (edge) return rows.get(JSON.stringify(edge))?.querySelector("[type=range]").focus();
    if (!shift) return send({ op: "do", from: variable });
    const second = named("from").value !== "";
    named(second ? "to" : "from").value = variable;
    if (second) add();
  });
  root.addEventListener("cfr-ready", showChart);
  send({ op: "hello" });
}

// Keeps a widget's page in step with its process. connect is kernel.js. script is the widget's own, and returns:
//   look(fresh), the request to send while the user does nothing, if any. When fresh, its answer must have a view.
//   show(view, settled), which draws a view. It is settled when no later request is waiting.
function (root, connect, script, { name, controls, settings }) {
  const jupyter = document.getElementById("jupyter-config-data");
  if (!jupyter) return; // an exported page, or an editor that is not Jupyter's
  const lookEvery = 1000; // milliseconds
  const retryEvery = 2000;

  const status = root.querySelector("[role=status]");
  const fieldset = document.createElement("fieldset");
  fieldset.innerHTML = controls;
  fieldset.hidden = true;
  status.after(fieldset);
  // JupyterLab takes the arrow keys and letters for its own commands, unless the focused element itself has this mark.
  fieldset.addEventListener("focusin", ({ target }) => target.setAttribute("data-lm-suppress-shortcuts", "true"));

  // Requests go one at a time, in order. A request replaces a waiting one with the same key,
  // so a dragged slider sends only its latest position.
  const queue = [];
  let wake = () => {};
  function enqueue(message, key) {
    if (key && queue.at(-1)?.key === key) queue.pop();
    queue.push({ message, key });
    root.ariaBusy = true;
    wake();
  }
  const widget = script(root, (request, key) => enqueue({ request }, key), settings);
  fieldset.querySelector("[name=done]").onclick = () => enqueue({ done: true });

  function say(text, isProblem) {
    if (status.textContent !== text) status.textContent = text; // or a screen reader would repeat it
    status.className = isProblem ? "problem" : "";
  }

  function receive({ view, status, problem, lost }) {
    if (lost) queue.length = 0;
    root.dataset.state = lost ? "lost" : "live";
    fieldset.disabled = Boolean(lost);
    if (status || problem) say(problem ?? status, problem);
    if (view) {
      fieldset.hidden = false;
      widget.show(view, queue.length === 0);
    }
    root.ariaBusy = queue.length > 0;
  }

  let kernel;
  async function ask(message) {
    try {
      if (!kernel?.isOpen()) kernel = await connect(root, name, JSON.parse(jupyter.textContent));
      return await kernel.ask(message);
    } catch (error) {
      const warning = fieldset.hidden ? " Below is how it looked when its cell last ran." : "";
      return { lost: true, problem: error.message + warning };
    }
  }

  const pause = () => new Promise(resolve => {
    wake = resolve;
    setTimeout(resolve, root.dataset.state === "live" ? lookEvery : retryEvery);
  });

  // This runs while root is in the page. It stops when the output is cleared, or the notebook is closed.
  let running = false;
  async function run() {
    if (running) return;
    running = true;
    while (root.isConnected) {
      const message = queue.shift()?.message ?? { request: widget.look(root.dataset.state !== "live") };
      const answer = await ask(message);
      receive(answer);
      if (message.done && !answer.problem) return kernel.close();
      if (queue.length === 0) await pause();
    }
    kernel?.close();
    running = false;
  }
  new IntersectionObserver(run).observe(root); // JupyterLab may take a cell out of the page, and put it back
  run();
}

// Connects to the kernel of the notebook that root is in. The result has the functions close, isOpen and ask,
// which sends a message to the named widget and gives its answer. An error's message is for the reader.
async function (root, name, { baseUrl, token }) {
  const lost = {
    server: "This page has lost Jupyter, or must log in to it again.",
    notebook: "This widget is live only in its own notebook.",
    kernel: "This notebook has no kernel. Start one, and run the cells down to this one.",
    silent: "The kernel does not answer. If it has been restarted, run the cells down to this one.",
    widget: "This widget is not running. Run its cell, and after a restart of the kernel the cells above it first.",
  };
  const patienceInSeconds = 8;

  // The kernel is looked up by the notebook's path, so that a copy of a notebook never reaches the original's widget.
  // JupyterLab has the path in the second line of the tooltip of the notebook's tab, and Jupyter Notebook in the URL.
  function notebookPath() {
    const prefix = baseUrl + "notebooks/";
    if (location.pathname.startsWith(prefix)) return decodeURIComponent(location.pathname.slice(prefix.length));
    const panel = root.closest(".jp-NotebookPanel");
    const tab = panel && document.querySelector(`.lm-TabBar-tab[data-id="${panel.id}"]`);
    return tab?.title.split("\n")[1]?.replace(/^.*?[:：] ?/, "");
  }

  async function findKernel() {
    const path = notebookPath();
    if (!path) throw new Error(lost.notebook);
    const headers = { "X-XSRFToken": document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? "" };
    if (token) headers.Authorization = "token " + token;
    const response = await fetch(baseUrl + "api/sessions?no_track_activity=1", { headers }).catch(() => null);
    if (!response?.ok) throw new Error(lost.server);
    const kernel = (await response.json()).find(session => session.path === path)?.kernel;
    if (!kernel) throw new Error(lost.kernel);
    return kernel.id;
  }

  const session = Math.random().toString(36).slice(2);
  const address = new URL(`${baseUrl}api/kernels/${await findKernel()}/channels?session_id=${session}`, location);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address);
  const waiting = new Map(); // the promise of each message that has no reply yet, by the message's ID
  let sent = 0;
  let silentSeconds = 0;

  function rejectAll(reason) {
    for (const { reject } of waiting.values()) reject(new Error(reason));
    waiting.clear();
  }
  function close() {
    socket.close();
    rejectAll(lost.silent);
  }
  const isOpen = () => socket.readyState === WebSocket.OPEN;

  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return; // a message with binary buffers, which a reply never has
    const { header, parent_header, content } = JSON.parse(data);
    const promise = waiting.get(parent_header?.msg_id);
    if (header.msg_type !== "cfrlab_widget_reply" || !promise) return;
    silentSeconds = 0;
    if (content.status !== "ok") return rejectAll(lost.widget);
    waiting.delete(parent_header.msg_id);
    promise.resolve(content.answer);
  };
  await new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onclose = () => reject(new Error(lost.server));
  });
  socket.onclose = close;

  const send = request => new Promise((resolve, reject) => {
    if (!isOpen()) return reject(new Error(lost.silent));
    const header = {
      msg_id: `${session}-${sent++}`, msg_type: "cfrlab_widget_request",
      session, username: "", version: "5.3", date: new Date().toISOString(),
    };
    waiting.set(header.msg_id, { resolve, reject });
    const content = { widget: name, request };
    socket.send(JSON.stringify({ channel: "shell", header, parent_header: {}, metadata: {}, content }));
  });

  // An answer may take long. Meanwhile an empty message goes out each second, which a widget answers at once.
  function ask(message) {
    const timer = setInterval(() => {
      silentSeconds++;
      if (silentSeconds > patienceInSeconds) close();
      else send({}).catch(() => {}); // the message itself then fails too
    }, 1000);
    return send(message).finally(() => clearInterval(timer));
  }
  return { ask, close, isOpen };
}

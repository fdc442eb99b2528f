function (root, widget, address, settings) {
  const say = (text, refused) => {
    const status = root.querySelector("[role=status]");
    status.textContent = text;
    status.className = refused ? "refused" : "";
  };
  const comm = window.gonb_comm;
  if (!comm) return say("This page has lost the kernel. Interrupt it, and run the cell again.", true);

  // GoNB does not keep messages in order, so the next is sent only when the last has been answered.
  // A request replaces a waiting one with the same key, so a dragged slider sends only its latest position.
  const queue = [];
  let waiting = false;
  const flush = () => {
    if (waiting || !queue.length) return;
    waiting = true;
    comm.send(address, JSON.stringify(queue.shift()));
  };
  const send = (request, key) => {
    if (key && queue.at(-1)?.key === key) queue.pop();
    queue.push({ request, key });
    flush();
  };
  const show = widget(root, send, settings);
  comm.subscribe(address + "/answer", (_, message) => {
    const answer = JSON.parse(message);
    say(answer.error || settings.status, answer.error);
    show(answer, queue.length === 0);
    // Tests in a browser wait on this count.
    root.dataset.answers = +(root.dataset.answers ?? 0) + 1;
    waiting = false;
    flush();
  });
  root.querySelector("[name=done]").onclick = () => {
    queue.push({ done: true });
    flush();
  };
  send({ op: "hello" });
}

function (root, send, { variables, do: start, model }) {
  const add = (name, into) => into.appendChild(root.querySelector("template." + name).content.firstElementChild.cloneNode(true));

  // A control is an element whose value is c. It can show a c, and put one into words.
  const slider = (variable, into) => {
    const element = add("slider", into);
    if (variable.binary) Object.assign(element, { min: -1, max: 1, step: 2 });
    return {
      element,
      show: c => { element.value = c; },
      describe: c => `${c.toFixed(2)} (raw ${+(variable.centre + variable.scale * c).toPrecision(3)})`,
    };
  };
  const menu = ({ words, binary }, into) => {
    const element = add("menu", into);
    // A binary variable's words stand for -1 and 1, and a category's for their positions.
    words.forEach((word, k) => element.add(new Option(word, binary ? 2 * k - 1 : k)));
    const position = c => binary ? Number(c > 0) : Math.round(c);
    return {
      element,
      show: c => { element.selectedIndex = position(c); },
      describe: c => words[position(c)],
    };
  };

  let image = 0;
  const rows = variables.map(variable => {
    const row = add("variable", root.querySelector(".variables"));
    const set = row.querySelector("[type=checkbox]");
    const control = (variable.words ? menu : slider)(variable, row.querySelector(".control"));
    row.querySelector("label span").textContent = `do(${variable.name})`;
    set.checked = Object.hasOwn(start, variable.name);
    set.onchange = () => changed();
    control.show(set.checked ? start[variable.name] : 0);
    control.element.setAttribute("aria-label", variable.name);
    control.element.oninput = () => { set.checked = true; changed(); };
    return { name: variable.name, set, control, value: row.querySelector(".value") };
  });
  const request = () => {
    const settings = rows.filter(r => r.set.checked).map(r => [r.name, Number(r.control.element.value)]);
    return { image, do: Object.fromEntries(settings) };
  };
  const changed = () => send(request(), "state");
  root.querySelector("[name=next]").onclick = () => { image++; changed(); };

  const frames = [];
  const show = ({ pictures, latents }) => {
    root.querySelector(".still").hidden = true;
    pictures.forEach((uri, k) => {
      frames[k] ??= add("picture", root.querySelector(".pictures"));
      frames[k].firstElementChild.textContent = frames[k].lastElementChild.alt = ["input", model, "truth"][k];
      frames[k].lastElementChild.src = uri;
    });
    // A variable that is not set shows the value that the model gives it, so effects are seen to follow.
    rows.forEach((r, k) => {
      if (!r.set.checked) r.control.show(latents[k]);
      r.control.element.style.opacity = r.set.checked ? 1 : 0.45;
      r.value.textContent = r.control.describe(latents[k]);
    });
  };
  return { show, look: fresh => fresh ? request() : undefined };
}

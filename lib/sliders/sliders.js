function (root, send, { variables, do: start, model }) {
  const add = (name, into) => root.querySelector(into).appendChild(root.querySelector("template." + name).content.firstElementChild.cloneNode(true));
  let image = 0;
  const rows = variables.map(variable => {
    const row = add("variable", ".variables"), [set, slider] = row.querySelectorAll("input");
    row.querySelector("label span").textContent = `do(${variable.name})`;
    set.checked = Object.hasOwn(start, variable.name);
    if (variable.binary) Object.assign(slider, { min: -1, max: 1, step: 2 });
    slider.value = set.checked ? start[variable.name] : 0;
    slider.oninput = () => { set.checked = true; changed(); };
    set.onchange = () => changed();
    return { ...variable, set, slider, value: row.querySelector(".value") };
  });
  const changed = () => send({ image, do: Object.fromEntries(rows.filter(r => r.set.checked).map(r => [r.name, r.slider.valueAsNumber])) }, "state");
  root.querySelector("[name=next]").onclick = () => { image++; changed(); };

  const frames = [];
  return ({ pictures, latents }) => {
    pictures?.forEach((uri, k) => {
      frames[k] ??= add("picture", ".pictures");
      frames[k].firstElementChild.textContent = frames[k].lastElementChild.alt = ["input", model, "truth"][k];
      frames[k].lastElementChild.src = uri;
    });
    // A variable that is not set shows the value that the model gives it, so effects are seen to follow.
    if (latents) rows.forEach((r, k) => {
      if (!r.set.checked) r.slider.value = latents[k];
      r.slider.style.opacity = r.set.checked ? 1 : 0.45;
      r.value.textContent = `${latents[k].toFixed(2)} (raw ${+(r.centre + r.scale * latents[k]).toPrecision(3)})`;
    });
  };
}

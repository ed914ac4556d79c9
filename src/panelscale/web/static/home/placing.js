// The screen on which a new case and its scale are chosen.

import { $ } from "../dom.js";
import { isTable, send } from "./files.js";
import { act, ask, chip, launch, option } from "./page.js";

let [key, names] = ["", new Set()];
const isScale = (name) => /\.zip$/i.test(name);

export async function showPlacing() {
  const { scales, reports, running } = await ask("overview");
  if ([...reports, ...running].includes(key)) [key, names] = ["", new Set()];
  const dropped = [...names].filter(isScale);
  const [form, choices] = [$("placing"), dropped.length ? dropped : scales];
  const chosen = form.scale.value;
  form.scale.replaceChildren(...(choices.length ? choices.map((name) => option(name.slice(0, -4), name)) : [option("None is saved yet", "")]));
  if (choices.includes(chosen)) form.scale.value = chosen;
  $("pictured").hidden = $("pictured").disabled = ![...names].some((name) => !isScale(name) && !isTable(name));
  const remove = (name) => act("", async () => (await ask("remove", { key, name }), names.delete(name), showPlacing()));
  $("dropped").replaceChildren(...[...names].map((name) => chip(name, () => remove(name))));
  form.querySelector("button").disabled = !choices.length || [...names].every(isScale);
}

export async function addToPlacing(files) {
  key ||= (await ask("begin", { name: "placed" })).key;
  await send(key, files);
  for (const [name] of files) names.add(name.split("/")[0]);
  await showPlacing();
}

$("placing").onsubmit = (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(event.target));
  launch("place", { ...fields, key, mirror: "mirror" in fields });
};

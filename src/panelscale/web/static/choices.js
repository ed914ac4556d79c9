// The answers that a question offers, each with its key and its button.

import { make } from "./dom.js";
import { written } from "./writing.js";

// Letters that the page uses for nothing else.
const SPARE_KEYS = "befgijklmnopqtyz";
const KEY_SIGNS = { arrowleft: "←", arrowright: "→" };
const ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
// More descriptions than this cannot all be in view, so they are left to the help.
const MOST_DESCRIBED = 8;

export function choicesOf({ kind, scale }, edition) {
  if (kind === "pair") {
    return [
      { value: "left", label: "Left", keys: ["arrowleft"] },
      { value: "right", label: "Right", keys: ["arrowright"] },
    ];
  }
  if (kind === "yesno") {
    return [
      { value: "yes", label: "Yes", keys: ["y"] },
      { value: "no", label: "No", keys: ["n"] },
    ];
  }
  return scale.map((grade) => ({ ...grade, label: grade.value, example: grade.example && `${grade.example}?${edition}` }));
}

/** The choices on offer at first, or inside a `group`. A group is a choice with no value. */
export function offer(choices, group = null) {
  const groups = new Map(choices.map((each) => [each.group ?? each, each.group ? { label: each.group, opens: each.group } : each]));
  const offered = group ? choices.filter((each) => each.group === group) : [...groups.values()];
  // Among 31A1, 31A2 and 31A3, only the last character tells them apart.
  let labels = offered.map(({ label }) => label);
  while (choices.some((each) => each.group) && labels.every((label) => label.length > 1 && label[0] === labels[0][0])) labels = labels.map((label) => label.slice(1));
  const keys = gradeKeys(labels);
  return offered.map((each, place) => ({ keys: keys[place], ...each }));
}

/** Each grade's keys. None is a character by which another grade of the scale goes. */
function gradeKeys(labels) {
  const isRoman = labels.some((label) => /\bII/.test(label));
  const arabic = (label) => label.replace(/\b[IVX]+(?=[a-cA-C]?\b)/g, (numeral) => ROMAN.indexOf(numeral) + 1 || "10");
  const numbers = labels.map((label) => (isRoman ? arabic(label) : label).match(/[-−]?\p{Nd}+(?:[.,]\p{Nd}+)?/gu)?.join(" "));
  const byPlace = !numbers.some(Boolean);
  const taken = labels.map((label) => (label.length <= 5 ? label : label.replace(/(?<=\p{L})\p{L}+/gu, ""))).join("").toLowerCase();
  const spare = [...SPARE_KEYS].filter((key) => !taken.includes(key));
  return labels.map((label, place) => {
    const number = byPlace ? String(place + 1) : numbers[place];
    const digit = /^\d$/.test(number) && (byPlace || numbers.filter((each) => each === number).length === 1) && number;
    const own = /^[\p{L}\p{Nd}]$/u.test(label) && !(isRoman && digit) && label.toLowerCase();
    const keys = [...new Set([own, digit])].filter(Boolean);
    return keys.length ? keys : spare.splice(0, 1);
  });
}

export function choiceButton({ value = "", opens, label, keys: [key], description, example }, _, all) {
  const roomy = all.length <= MOST_DESCRIBED;
  const hint = key && key !== label.toLowerCase() && make("kbd", {}, KEY_SIGNS[key] ?? key.toUpperCase());
  return make(
    "button",
    { value, title: description ?? "" },
    make("span", {}, make("bdi", {}, label), opens && " ›", " ", hint),
    roomy && description && written("small", description),
    roomy && example && make("img", { src: example, alt: "" }),
  );
}

/** For the help: a grade's description and example, in full. */
export function gradeFigure({ label, description, example }) {
  const caption = written("figcaption", description ? `${label}: ${description}` : label);
  return make("figure", {}, example && make("img", { src: example, alt: `Example of ${label}` }), caption);
}

// The answers that a question offers, each with its key and its button.

import { make } from "./dom.js";

// Letters that the page uses for nothing else.
const SPARE_KEYS = "befgijklmnopqtvxyz!@#";
const KEY_SIGNS = { arrowleft: "←", arrowright: "→" };

export function choicesOf({ kind, scale }) {
  if (kind === "pair") {
    return [
      { value: "left", label: "Left", key: "arrowleft" },
      { value: "right", label: "Right", key: "arrowright" },
    ];
  }
  if (kind === "yesno") {
    return [
      { value: "yes", label: "Yes", key: "y" },
      { value: "no", label: "No", key: "n" },
    ];
  }
  // A digit never stands for a grade that is called by another number.
  const numbered = scale.some(({ value }) => /^-?\d/.test(value));
  const free = [...(numbered ? "" : "123456789"), ...SPARE_KEYS];
  return scale.map((grade) => ({ ...grade, label: grade.value, key: /^\d$/.test(grade.value) ? grade.value : free.shift() }));
}

export function choiceButton({ value, label, key, description, example }) {
  return make(
    "button",
    { value },
    example && make("img", { src: example, alt: "" }),
    `${label} `,
    key !== label && make("kbd", {}, KEY_SIGNS[key] ?? key.toUpperCase()),
    description && make("small", {}, description),
  );
}

export function exampleFigure({ label, description, example }) {
  const caption = make("figcaption", {}, description ? `${label}: ${description}` : label);
  return make("figure", {}, make("img", { src: example, alt: `Example of ${label}` }), caption);
}

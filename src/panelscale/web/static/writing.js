// People's own text, in the direction of its language.
// A browser goes by the first letter alone, and so reverses a Hebrew sentence that begins with "ACL".

import { make } from "./dom.js";

const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
// Medical writing in these languages borrows many English terms, and English few of theirs.
const LEAST_SHARE = 1 / 3;

function directionOf(text) {
  const words = (text.match(/[\p{L}\p{M}]+/gu) ?? []).map((word) => RIGHT_TO_LEFT.test(word));
  if (!words.length) return "";
  return words[0] || words.filter(Boolean).length >= LEAST_SHARE * words.length ? "rtl" : "ltr";
}

/** Fill `element` with `text`. Each line has a direction of its own. */
export function write(element, text) {
  const lines = text.split(/(?<=\n)/);
  const line = (words) => make("span", { className: "line", dir: directionOf(words) }, words);
  element.dir = directionOf(text);
  element.replaceChildren(...(lines.length > 1 ? lines.map(line) : lines));
  return element;
}

export const written = (tag, text, properties = {}) => write(make(tag, properties), text);

// What the server has put in the page, and what is typed into it.
for (const element of document.querySelectorAll(".written")) write(element, element.textContent);
const follow = (field) => field.matches("textarea, input[type=text], input:not([type])") && (field.dir = directionOf(field.value));
document.querySelectorAll("textarea, input").forEach(follow);
addEventListener("input", ({ target }) => follow(target));

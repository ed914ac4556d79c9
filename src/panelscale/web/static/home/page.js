// What every screen of the home page uses: requests, messages and small elements.

import { $, make } from "../dom.js";
import { token } from "../http.js";

export const known = JSON.parse($("known").textContent);
const GONE = "panelscale is no longer running. Start it again, and it opens a new page.";
const FAILED = "Something went wrong. The window in which panelscale runs may say why.";

/** `piece` is a part of a file. A refusal is thrown, with its reason as the message. */
export async function ask(action, fields = {}, piece = null) {
  const type = piece ? "application/octet-stream" : "application/json";
  const response = await fetch(piece ? `${action}?${new URLSearchParams(fields)}` : action, {
    method: "POST",
    headers: { "X-CSRFToken": token, "Content-Type": type },
    body: piece ?? JSON.stringify(fields),
  }).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  if (!response.ok) throw new Error(response.status === 409 ? (await response.json()).problem : FAILED);
  return response.json();
}

export function complain(message, className = "notice bad") {
  Object.assign($("problem"), { textContent: message, hidden: !message, className });
  if (message) $("problem").scrollIntoView({ block: "nearest" });
}

let queue = Promise.resolve();

/** Do `work` after what came before it. The page says what it is `doing`, and what went wrong. */
export function attempt(doing, work) {
  const main = document.querySelector("main");
  return (queue = queue.then(async () => {
    main.ariaBusy = "true";
    $("busy").textContent = doing;
    try {
      await work();
    } catch (error) {
      complain(error.message);
    }
    main.ariaBusy = "false";
    $("busy").textContent = "";
  }));
}

/** As `attempt`, for what the user asked for, which outdates the last complaint. */
export function act(doing, work) {
  complain("");
  return attempt(doing, work);
}

export const go = (screen, key) => (location.hash = `${screen}/${encodeURIComponent(key)}`);
export const launch = (action, fields) => act("Starting…", async () => go("run", (await ask(action, fields)).key));
export const reveal = (key) => act("", () => ask("reveal", { key }));
export const resultOf = (key, name) => `results/${encodeURIComponent(key)}/${name}`;

export const button = (text, onclick, properties = {}) => make("button", { type: "button", onclick, ...properties }, text);
export const link = (text, href, properties = {}) => make("a", { href, className: "button", ...properties }, text);
export const option = (text, value, properties = {}) => make("option", { value, ...properties }, text);
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const countOf = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** A text with a cross that takes it away. */
export const chip = (text, remove) => make("span", { className: "chip" }, text, button("×", remove, { ariaLabel: `Remove ${text}` }));

/** Fill the list in an element, which shows only if there is something in it. */
export function fillList(id, rows) {
  const item = ([name, ...actions]) => make("li", {}, make("div", {}, name), ...actions);
  $(id).querySelector("ul").replaceChildren(...rows.map(item));
  $(id).hidden = !rows.length;
}

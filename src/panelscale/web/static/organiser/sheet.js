// The contact sheet. Only one page of tiles exists at a time, however many cases there are.

import { $ } from "../dom.js";
import { findAction } from "../keys.js";
import { ask, counted, warnOnLeaving } from "./ask.js";
import { openEditor } from "./editor.js";
import { tile } from "./tiles.js";

const PAGE = 60;
// Few enough that a request which redraws pictures stays short.
const AT_ONCE = { check: 500, exclude: 500, include: 500, remove: 500, label: 500, join: 500, separate: 500, left: 16, right: 16, flip: 16, turn: 16, hide: 16 };
const KEYS = { l: "left", r: "right", f: "flip", t: "turn", x: "exclude", i: "include", c: "check", enter: "hide" };
const DONE = {
  check: "Marked as checked",
  left: "Side set to left",
  right: "Side set to right",
  flip: "Flipped",
  turn: "Turned",
  exclude: "Excluded",
  include: "Included",
  remove: "Removed",
  label: "Named",
  join: "Joined",
  separate: "Separated",
  hide: "Masked or cropped",
};
const needsCheck = (each) => !each.checked && !each.excluded;
const FILTERS = {
  all: () => true,
  unchecked: needsCheck,
  marked: (each) => each.marks.length,
  sideless: (each) => each.picture && !each.side && !each.excluded,
  left: (each) => each.side === "left",
  right: (each) => each.side === "right",
  excluded: (each) => each.excluded,
};

const sheet = $("sheet");
let views = JSON.parse($("views").textContent);
const byId = new Map(views.map((each) => [each.id, each]));
const selected = new Set();
/** The views that passed the filter when it was set, so that none moves while it is worked on. */
let shown = views;
/** Places in `shown`: where the keyboard is, and where a run selected with Shift begins. */
let [at, anchor] = [0, 0];
let drawnFrom = 0;
let queue = Promise.resolve();
let unsaved = 0;

/** As in "3 cases", or "6 views of 3 cases". */
function amount(some) {
  const cases = new Set(some.map(({ code }) => code)).size;
  const single = new Set(views.map(({ code }) => code)).size === views.length;
  return single ? counted(some.length, "case") : `${counted(some.length, "view")} of ${counted(cases, "case")}`;
}

const pageStart = () => at - (at % PAGE);
const onPage = () => shown.slice(pageStart(), pageStart() + PAGE);
const form = () => ($("large").ariaPressed === "true" ? "screen" : "thumbnail");

function draw(focus = sheet.contains(document.activeElement)) {
  drawnFrom = pageStart();
  sheet.replaceChildren(...onPage().map((each) => tile(each, form())));
  mark(focus);
}

function redraw(each) {
  const place = onPage().indexOf(each);
  if (place >= 0) sheet.children[place].replaceWith(tile(each, form()));
}

function mark(focus, preventScroll = false) {
  onPage().forEach((each, place) => {
    const tabIndex = drawnFrom + place === at ? 0 : -1;
    Object.assign(sheet.children[place], { ariaSelected: String(selected.has(each)), tabIndex });
  });
  if (focus) sheet.children[at - drawnFrom]?.focus({ preventScroll });
  const left = views.filter(needsCheck).length;
  const marked = views.filter((each) => needsCheck(each) && each.marks.length).length;
  const pages = Math.max(Math.ceil(shown.length / PAGE), 1);
  $("tally").textContent = `${amount(views)}, ${left ? `${left.toLocaleString()} to check` : "all checked"}`;
  if (marked) $("tally").textContent += `, ${marked.toLocaleString()} marked for a closer look`;
  $("selection").textContent = `${selected.size.toLocaleString()} selected`;
  $("place").textContent = `Page ${drawnFrom / PAGE + 1} of ${pages}`;
  $("previous").disabled = !drawnFrom;
  $("next").disabled = drawnFrom + PAGE >= shown.length;
  $("check-page").hidden = !onPage().some(needsCheck);
  $("none").hidden = !(sheet.hidden = !shown.length);
  if ($("onward")) $("onward").hidden = left > 0 || !views.length;
  for (const button of $("tools").querySelectorAll("button")) button.disabled = !selected.size;
}

function goTo(place, extend = false) {
  at = Math.max(Math.min(place, shown.length - 1), 0);
  if (extend) for (const each of shown.slice(Math.min(at, anchor), Math.max(at, anchor) + 1)) selected.add(each);
  else anchor = at;
  if (pageStart() === drawnFrom) mark(true);
  else draw(true);
}

function toggle() {
  if (!selected.delete(shown[at])) selected.add(shown[at]);
  mark(true);
}

function select(some) {
  selected.clear();
  for (const each of some) selected.add(each);
  mark(false);
}

function filter() {
  const words = $("search").value.trim().toLowerCase();
  shown = views.filter(FILTERS[$("filter").value]).filter(({ code, file, name }) => `${code}\n${file}\n${name}`.toLowerCase().includes(words));
  at = anchor = 0;
  selected.clear();
  draw();
}

function forget(gone) {
  [views, shown] = [views, shown].map((some) => some.filter((each) => !gone.has(each)));
  at = anchor = Math.max(Math.min(at, shown.length - 1), 0);
  draw();
}

function say(words, bad = false) {
  Object.assign($("word"), { textContent: words, className: bad ? "errorlist" : "" });
}

const renew = (now) => redraw(Object.assign(byId.get(now.id), now));

async function send(action, some, more) {
  let [done, warning] = [0, ""];
  try {
    for (; done < some.length; done += AT_ONCE[action]) {
      say(`Working: ${done.toLocaleString()} of ${some.length.toLocaleString()}. Keep this page open.`);
      const batch = some.slice(done, done + AT_ONCE[action]);
      const seen = Object.fromEntries(batch.map(({ id, picture }) => [id, picture]));
      const reply = await ask("pictures/change", JSON.stringify({ action, views: seen, ...more }));
      const focus = sheet.contains(document.activeElement);
      reply.views.forEach(renew);
      warning = reply.warning ?? "";
      for (const each of batch) selected.delete(each);
      if (action === "remove") forget(new Set(batch));
      mark(focus, true);
    }
    say(`${DONE[action]}: ${amount(some)}. ${warning}`, Boolean(warning));
    return { left: [] };
  } catch (error) {
    if (error.reply?.views) {
      const still = new Set(error.reply.views.map(({ id }) => id));
      error.reply.views.forEach(renew);
      forget(new Set(some.slice(done, done + AT_ONCE[action]).filter(({ id }) => !still.has(id))));
    }
    const problem = error.message + (done ? ` ${done.toLocaleString()} were done; the rest are still selected.` : "");
    say(problem, true);
    return { left: some.slice(done).filter((each) => views.includes(each)), problem };
  } finally {
    unsaved--;
  }
}

/** Resolves to the views that are `left` undone, and the `problem`. Changes wait their turn, so no key press is lost. */
async function change(action, some, more = {}) {
  if (sheet.dataset.phase !== "draft" && action !== "check") {
    more.reason = prompt("The study has been opened, so this change is recorded. What is the reason?");
    if (more.reason === null) return { left: some };
  }
  unsaved++;
  return (queue = queue.then(() => send(action, some, more)));
}

function act(action, some = selected.size ? shown.filter((each) => selected.has(each)) : [shown[at]]) {
  if (action === "remove" && !confirm(`Remove ${amount(some)}? You can add the files again.`)) return;
  if (action === "label") return askForLabels(some);
  if (action !== "hide") return change(action, some);
  const pictures = some.filter(({ picture }) => picture);
  if (!pictures.length) return say("A text cannot be masked or cropped.", true);
  const all = pictures.length > 1 ? pictures : shown.filter(({ picture }) => picture);
  // Boxes must be drawn on the pictures as they will be once earlier changes are through.
  queue.then(() => openEditor(all, pictures, (targets, boxes) => change("hide", targets, boxes)));
}

function askForLabels(some) {
  const form = $("labels").querySelector("form");
  const boxes = [...form.querySelectorAll("[name=condition]")];
  const alike = new Set(some.map(({ name }) => name)).size === 1;
  const ticked = () => boxes.filter(({ checked }) => checked).map(({ value }) => value);
  $("labels-heading").textContent = amount(some);
  form.elements.view.value = alike ? some[0].name : "";
  for (const box of boxes) box.checked = some.every(({ conditions }) => conditions.some((name) => name.toLowerCase() === box.value.toLowerCase()));
  form.onsubmit = async ({ submitter: { value: action } }) => {
    // Where the views' names differ, an empty field leaves each its own.
    const name = form.elements.view.value || (alike ? "" : null);
    if (action === "label") change(action, some, { name, conditions: boxes.length ? ticked() : null });
    else if (action && !(await change(action, some)).left.length) location.reload();
  };
  $("labels").showModal();
}

// The tile that had the focus may have been drawn anew meanwhile.
$("editor").onclose = $("labels").onclose = () => mark(true, true);

const placeOf = (target) => drawnFrom + [...sheet.children].indexOf(target.closest(".tile"));

// A screen reader moves the focus without any of our keys.
sheet.addEventListener("focusin", ({ target }) => {
  at = placeOf(target);
  mark(false);
});
sheet.onclick = ({ target, shiftKey }) => {
  if (target === sheet) return;
  goTo(placeOf(target), shiftKey);
  if (!shiftKey) toggle();
};
sheet.ondblclick = ({ target }) => target !== sheet && act("hide", [shown[placeOf(target)]]);
sheet.onkeydown = (event) => {
  const key = findAction(event, (name) => (name in KEYS || name === "a") && name) || event.key.toLowerCase();
  const columns = getComputedStyle(sheet).gridTemplateColumns.split(" ").length;
  const steps = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns, pageup: -PAGE, pagedown: PAGE, home: -at, end: shown.length };
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (key !== "a") return;
    select(shown);
  } else if (key in steps) goTo(at + steps[key], event.shiftKey);
  else if (key === " ") toggle();
  else if (key === "escape") select([]);
  else if (key in KEYS && !event.repeat) act(KEYS[key]);
  else return;
  event.preventDefault();
};
for (const button of $("tools").querySelectorAll("button")) button.onclick = () => act(button.dataset.action);
$("filter").onchange = $("search").oninput = filter;
$("select-all").onclick = () => select(shown);
$("select-none").onclick = () => select([]);
$("previous").onclick = () => goTo(drawnFrom - PAGE);
$("next").onclick = () => goTo(drawnFrom + PAGE);
$("large").onclick = () => {
  $("large").ariaPressed = String(sheet.classList.toggle("large"));
  draw();
};
$("check-page").onclick = async () => {
  if (!(await change("check", onPage().filter(needsCheck))).left.length && !$("next").disabled) $("next").click();
};
warnOnLeaving(() => unsaved);
draw();

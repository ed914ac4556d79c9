// The screen on which the reading is checked. Every click is an option of `panelscale analyze`.

import { $, make } from "../dom.js";
import { isLayout } from "./files.js";
import { act, ask, button, capital, chip, countOf, known, launch, option } from "./page.js";
import { drawContrast, drawQuestion, hasScale } from "./questions.js";
import { drawSheet } from "./sheets.js";

const MOST_RATERS_NAMED = 40;
const CHANGES = { "decision-at": "Treatment line", missing: "No answer", header: "Row of headings", adjust: "Allow for", outcome: "Main question" };
let [key, view, history] = ["", null, []];

/** The questions of a folder whose scale can be saved. A saved scale knows no candidate, merge or sum. */
export function scaledQuestions(folder) {
  if (folder !== key || view.arguments.some(([name]) => ["candidate", "merge"].includes(name))) return [];
  const scaled = view.questions.filter(({ answers }) => !["categories", "measurements", "total"].includes(answers));
  return [...new Set(scaled.flatMap(({ counts }) => Object.keys(counts)))];
}

/** Whether any of the files is of use. If not, the next that are dropped take their place. */
export const hasSheets = () => view.sheets.length > 0 || (view.files.length > 0 && view.files.every(isLayout));

export const hasFile = (name) => view.files.includes(name);

export async function showTable(folder, options = null) {
  const fresh = await ask("look", { key: folder, arguments: options });
  const same = folder === key;
  if (!same) history = [];
  [key, view] = [folder, fresh];
  const focused = document.activeElement.id;
  const scrolled = [...document.querySelectorAll(".grid")].map(({ id, scrollLeft }) => [id, scrollLeft]);
  draw();
  for (const [id, left] of same ? scrolled : []) $(id)?.scrollTo({ left });
  if (same) $(focused)?.focus({ preventScroll: true });
  if (view.problem) $("doubt").scrollIntoView({ block: "nearest" });
}

function change(added, outdated = () => false) {
  const replaced = ([name, value]) => added.some(([own, text]) => own === name && (text === value || !known.repeatable[name]));
  act("Reading…", () => {
    history.push(view.arguments);
    return showTable(key, [...view.arguments.filter((each) => !outdated(each) && !replaced(each)), ...added]);
  });
}

function drawRival({ meaning, result, lost, arguments: added }) {
  const outcome = make("small", {}, `This gives ${result}.`, lost && make("strong", {}, ` It leaves out ${countOf(lost, "answer")}.`));
  const element = button(make("strong", {}, capital(meaning)), () => change(added));
  element.append(outcome);
  return element;
}

function inWords([name, value]) {
  const [, role, column] = value.match(/^(\w+)=(.*)$/s) ?? [];
  if (name === "column") return `${column}: ${known.roles[role]?.toLowerCase() ?? role}`;
  return name === "layout" ? capital(known.layouts[value] ?? value) : `${CHANGES[name] ?? capital(name)}: ${value}`;
}

function drawFound() {
  if (!view.questions.length) return [make("p", {}, "Nothing yet. See the message above the table.")];
  const fact = (title, text, className = "") => make("p", {}, make("strong", { className }, title), text);
  const others = view.raterCount - MOST_RATERS_NAMED;
  const raters = view.raters.slice(0, MOST_RATERS_NAMED).join(", ") + (others > 0 ? ` and ${others} more` : "");
  return [
    view.raterCount && fact(`${countOf(view.raterCount, "rater")}. Is that right?`, raters, "warning"),
    view.truths && fact("Reference standard", `known for ${countOf(view.truths, "case")}`),
    ...view.questions.flatMap(({ counts }) => Object.entries(counts).map(([title, text]) => fact(title, text))),
  ].filter(Boolean);
}

function draw() {
  const fill = (element, children) => element.replaceChildren(...children);
  $("credit").textContent = view.credit;
  Object.assign($("doubt"), { hidden: !view.problem, className: view.rivals.length ? "notice" : "notice bad" });
  $("doubt").firstChild.textContent = view.problem ?? "";
  fill($("rivals"), view.rivals.map(drawRival));
  fill($("sheets"), view.sheets.map((sheet, number) => drawSheet(sheet, number, view.sheets, change)));
  const questions = view.questions.map((each, number) => hasScale(each) && drawQuestion(each, number, view, change)).filter(Boolean);
  fill($("questions"), questions.length ? [make("h2", {}, "The answers"), ...questions] : []);
  $("contrasts").hidden = !view.contrasts.length;
  fill($("contrasts").lastChild, view.contrasts.map((contrast) => drawContrast(contrast, view, change)));
  fill($("found"), drawFound());
  $("analyse").disabled = Boolean(view.problem);

  const remove = (name) => act("Reading…", async () => (await ask("remove", { key, name }), showTable(key)));
  fill($("files"), view.files.map((name) => chip(name, () => remove(name))));
  const layouts = Object.entries(known.layouts).map(([word, meaning]) => option(capital(meaning), word));
  fill($("layout"), [option("Work it out", ""), ...layouts]);
  $("layout").value = Object.fromEntries(view.arguments).layout ?? "";
  $("notes").hidden = !view.notes.length;
  fill($("notes").lastChild, view.notes.map((note) => make("li", {}, note)));
  $("repeat").textContent = view.command;

  $("changes").hidden = !view.arguments.length;
  $("undo").hidden = !history.length;
  fill($("arguments"), view.arguments.map((each) => chip(inWords(each), () => change([], (other) => `${other}` === `${each}`))));
}

$("layout").onchange = ({ target }) => change(target.value ? [["layout", target.value]] : [], ([name]) => name === "layout");
$("undo").onclick = () => act("Reading…", () => showTable(key, history.pop()));
$("analyse").onclick = () => launch("analyse", { key });

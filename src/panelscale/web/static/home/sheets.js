// A sheet's first cells, with a menu for each column and row that says what it is.

import { make } from "../dom.js";
import { capital, known, option } from "./page.js";

const SEVERAL = ["grade", "choice", "about", "ignore"];
const FOR_PAIRS = ["left", "right", "choice", "winner", "loser", "left_score", "right_score"];

function menu(id, ariaLabel, now, onchange, ...choices) {
  const properties = { id, ariaLabel, onchange: ({ target }) => onchange(target.value) };
  return make("select", properties, option(now, "", { hidden: true }), ...choices);
}

function columnHead(sheet, column, id, change) {
  function choose(role) {
    const names = role === "grade" ? new Set([...sheet.graded, column.name]) : [column.name];
    const outdated = (value) => {
      const [, own, name] = value.match(/^(\w+)=(.*)$/s);
      return name === column.name || (own === role && !SEVERAL.includes(role));
    };
    change([...names].map((name) => ["column", `${role}=${name}`]), ([name, value]) => name === "column" && outdated(value));
  }
  const roles = (paired) => Object.entries(known.roles).filter(([role]) => FOR_PAIRS.includes(role) === paired);
  const choices = (paired) => roles(paired).map(([role, words]) => option(words, role));
  const pairs = make("optgroup", { label: "For comparisons" }, ...choices(true));
  const select = menu(`${id}-${column.letter}`, `Role of ${column.name}`, column.words ?? "Choose", choose, ...choices(false), pairs);
  return make("th", { scope: "col", className: column.colour ?? "" }, select, make("small", {}, column.detail));
}

function rowHead(row, id, change) {
  const choices = [
    option("This row holds the headings", row.number),
    row.number > 1 && option("This row and the one above hold the headings", `${row.number - 1}-${row.number}`),
    option("There are no headings", "none"),
  ];
  const choose = (rows) => change([["header", rows]]);
  const select = menu(`${id}-${row.number}`, `Role of row ${row.number}`, [row.number, row.words].filter(Boolean).join(" · "), choose, ...choices);
  return make("th", { scope: "row" }, row.number ? select : make("small", {}, row.words));
}

/** `change(added, outdated)` adds options to the command, and takes away those that are outdated. */
export function drawSheet(sheet, number, sheets, change) {
  const id = `sheet-${number}`;
  const cell = (text, place) => make("td", { className: sheet.columns[place].colour ?? "", title: text, dir: "auto" }, text);
  const line = (row) => make("tr", { className: row.colour }, rowHead(row, id, change), ...row.cells.map(cell));
  const head = make("tr", {}, make("td"), ...sheet.columns.map((column) => columnHead(sheet, column, id, change)));
  const table = make("table", {}, make("thead", {}, head), make("tbody", {}, ...sheet.rows.map(line)));

  function toggle() {
    const wanted = sheets.filter((each) => each.title && each.read !== (each === sheet));
    change(wanted.map((each) => ["sheet", each.title]), ([name]) => name === "sheet");
  }
  const box = make("input", { type: "checkbox", id: `${id}-read`, checked: sheet.read, onchange: toggle });
  const title = make("h2", {}, sheet.name, " ", sheet.labels && make("span", { className: "badge" }, sheet.labels.replaceAll("\n", ", ")));
  return make(
    "div",
    { className: "sheet" },
    make("div", { className: "row apart" }, title, sheet.title && make("label", { className: "row" }, box, "Read this sheet")),
    ...sheet.notes.map((note) => make("p", { className: "warning" }, capital(note))),
    make("div", { className: "grid", id }, table),
    make("p", { className: "quiet" }, sheet.size),
  );
}

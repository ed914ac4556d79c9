// Each question's kind of answer, the order of its grades and its treatment line; and what to compare.

import { make } from "../dom.js";
import { button, option } from "./page.js";

const KINDS = { grades: "Grades in an order", categories: "Categories with no order", measurements: "Measurements" };

function select(id, choices, value, choose) {
  const element = make("select", { id, onchange: ({ target }) => choose(target.value) }, ...choices.map((each) => option(...each)));
  return Object.assign(element, { value });
}

const number = (id, value = "", set) => make("input", { id, type: "number", step: "any", value, onchange: ({ target }) => set(target.value) });

const labelled = (box) => make("label", { className: "row" }, box, box.value);

/** `change(added, outdated)` is as for a sheet. */
export function drawQuestion(question, index, view, change) {
  const { name, answers, scale, merged } = question;
  const prefix = view.questions.length > 1 ? `${name}=` : "";
  const own = (...options) => ([option, value]) => options.includes(option) && value.startsWith(prefix);
  const setScale = (text) => change(text ? [["scale", prefix + text]] : [], own("scale", "decision-at", "merge"));
  const spell = (labels) => labels.join(labels.some((label) => label.includes(",")) ? " < " : ",");
  const setKind = (kind) => setScale({ grades: spell(scale) || question.range, categories: "nominal", measurements: "measured" }[kind]);
  const setLine = (grade) => change(grade ? [["decision-at", prefix + grade]] : [], own("decision-at"));
  const line = view.lines?.[Object.keys(question.counts)[0]] ?? "";
  const ordered = answers === "grades";

  function drawGrade(label, place) {
    const small = (sign, ariaLabel, onclick, disabled) => button(sign, onclick, { id: `${index} ${sign} ${label}`, ariaLabel, title: ariaLabel, disabled });
    const move = (step) => () => setScale(spell(scale.toSpliced(place, 1).toSpliced(place + step, 0, label)));
    // A scale that was given keeps its grades, so it is given again without this one.
    const rest = view.arguments.some(own("scale")) && ordered ? [["scale", prefix + spell(scale.toSpliced(place, 1))]] : [];
    const shared = view.questions.filter((other) => other !== question && other.scale.includes(label)).map((other) => other.name);
    const meant = () => !shared.length || confirm(`${label} will also mean no answer in ${shared.join(", ")}. Go on?`);
    const drop = () => meant() && change([["missing", label], ...rest], ordered ? own("scale", "decision-at", "merge") : own("merge"));
    return make(
      "span",
      { className: scale.includes(line) && place >= scale.indexOf(line) ? "chip over" : "chip" },
      ordered && small("‹", `Move ${label} lower`, move(-1), place === 0),
      make("span", { dir: "auto" }, label),
      ordered && small("›", `Move ${label} higher`, move(1), place === scale.length - 1),
      small("×", `${label} means no answer`, drop, false),
    );
  }

  function drawMerging() {
    const boxes = merged.map((value) => make("input", { type: "checkbox", value }));
    const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
    // In the option, = ends the new name.
    const joined = () => ticked().join(" or ").replaceAll(">=", "≥").replaceAll("<=", "≤").replaceAll("=", " ");
    const merge = button("Merge", () => change([["merge", `${prefix}${joined()}=${ticked().join("+")}`]], own("decision-at")), { disabled: true });
    const onchange = () => (merge.disabled = ticked().length < 2);
    return make("details", {}, make("summary", {}, "Count several as one"), make("div", { className: "row", onchange }, ...boxes.map(labelled), merge));
  }

  const lines = [["(no line)", ""], ...merged.slice(1).map((label) => [label, label])];
  const treatment = make("label", { className: "row" }, "The treatment changes from", select(`line-${index}`, lines, line, setLine));
  const positive = view.truths && make("label", { className: "row" }, "A case counts as positive from", number(`line-${index}`, line, setLine));
  if (answers === "total") return make("div", { className: "panel question" }, make("h3", {}, name), merged.length ? treatment : positive);

  const kind = Object.assign(select(`kind-${index}`, Object.entries(KINDS).map((pair) => pair.reverse()), answers, setKind), { ariaLabel: `Answers to ${name}` });
  kind.options[0].disabled = !(scale.length || question.range);
  const add = ({ target }) => target.value.trim() && setScale(spell([...scale, target.value.trim()]));
  const unused = make("input", { id: `unused-${index}`, placeholder: "Add an unused grade", ariaLabel: `A grade of ${name} that nobody used`, onchange: add });
  return make(
    "div",
    { className: "panel question" },
    make("div", { className: "row apart" }, make("h3", {}, name), kind),
    scale.length && make("div", { className: "row" }, ordered && "Lowest", ...scale.map(drawGrade), ordered && "Highest"),
    answers === "categories" && make("p", { className: "quiet" }, `If these have an order, choose “${KINDS.grades}”, and then arrange them.`),
    answers === "measurements" && positive,
    ordered && make(
      "div",
      { className: "row apart" },
      treatment,
      make("span", { className: "row" }, unused, button("Reverse the order", () => setScale(spell(scale.toReversed())), { id: `reverse-${index}` })),
    ),
    merged.length > 2 && drawMerging(),
  );
}

export const hasScale = ({ answers }) => answers in KINDS || answers === "total";

/** One option of the command: a number, one of its `choices`, or at `least` so many of them, which a `joint` makes one value. */
export function drawContrast({ name, label, hint, choices, least, joint, prefix = "" }, view, change) {
  const own = ([option, value]) => option === name && value.startsWith(prefix);
  const given = view.arguments.filter(own).map(([, value]) => value.slice(prefix.length));
  const set = (...values) => change(values.filter(Boolean).map((value) => [name, prefix + value]), own);
  const [id, all] = [`contrast-${name}`, [...new Set([...(choices ?? []), ...(joint ? [] : given)])]];
  if (!least) {
    const control = choices ? select(id, [["(none)", ""], ...all.map((each) => [each, each])], given[0] ?? "", set) : number(id, given[0], set);
    return make("div", { className: "field" }, make("label", { htmlFor: id }, label), control, make("small", {}, hint));
  }
  const isGiven = (value) => (joint ? `${joint}${given}${joint}`.includes(joint + value + joint) : given.includes(value));
  const boxes = all.map((value, place) => make("input", { type: "checkbox", id: `${id}-${place}`, value, checked: isGiven(value) }));
  function tick() {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    if (ticked.length >= least) set(...(joint ? [ticked.join(joint)] : ticked));
    else if (given.length) set();
  }
  const ticks = make("div", { className: "row" }, ...boxes.map(labelled));
  return make("fieldset", { className: "field", onchange: tick }, make("legend", {}, label), ticks, make("small", {}, hint));
}

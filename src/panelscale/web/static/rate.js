// The rater's page. `render` draws all of it from the session; events only change the session.

import { choiceButton, choicesOf, gradeFigure } from "./choices.js";
import { $ } from "./dom.js";
import { followPointers, VIEWER_KEYS } from "./gestures.js";
import { findAction } from "./keys.js";
import { Look, shield } from "./look.js";
import { ending, notice } from "./notices.js";
import { timeLeft } from "./pace.js";
import { Preloads } from "./preloads.js";
import { Session } from "./session.js";
import { write } from "./writing.js";

// How many answered items stay loaded, for an undo.
const KEPT_BEHIND = 2;

const main = document.querySelector("main");

const session = new Session(render);
const preloads = new Preloads({ onLoad: render, onFailure: () => session.refresh() });
let welcomed = false;
/** The item in hand: {item, viewer, look}. It has no viewer while its pictures fail to load. */
let showing = null;
let shownQuestion = null;
let choices = [];

const isSeen = () => showing?.viewer && showing.look.state === "ready";
const canPass = () => showing?.look.state === "ready";

function render() {
  const { given, unsaved, shut } = session;
  const open = session.phase === "open" && !shut;
  const items = open ? session.items : [];
  const [item] = items;
  preloads.keep(open ? [...items, ...given.slice(-KEPT_BEHIND).map(({ item }) => item)] : [], session.edition);
  welcomed ||= Boolean(unsaved || session.seconds.length);

  const broken = preloads.failing(item) && !session.trouble;
  const arrived = preloads.viewer(item) || broken;
  // The task's buttons, Undo among them, first appear with something to judge.
  const task = shownQuestion || arrived ? "task" : null;
  const busy = item || (open && unsaved);
  const section = !(session.phase || shut) ? null : !busy ? "rest" : welcomed ? task : "welcome";
  const arriving = section && $(section).hidden;
  for (const id of ["welcome", "task", "rest"]) $(id).hidden = id !== section;
  if (arriving) shield($(section === "task" ? "undo" : section));
  if (arriving && section === "welcome") $("start").focus({ preventScroll: true });

  if (section === "rest") forgetQuestion();
  if (section !== "task" || !arrived || session.checking) stage(null);
  else if (item.key !== showing?.item.key || preloads.viewer(item) !== showing.viewer) stage(item);
  if (item) renderHelp(item);
  if (item && section === "task") renderQuestion(item);
  if (section === "rest") [$("rest-heading").textContent, $("rest-message").textContent] = ending(session);

  for (const button of $("choices").children) button.ariaDisabled = String(!isSeen());
  $("cannot").ariaDisabled = String(!canPass());
  $("undo").disabled = $("undo-last").hidden = !given.length || !open;
  $("saving").textContent = unsaved ? "Saving…" : given.length ? "Saved" : "";
  const words = notice(session, broken);
  if ($("notice-text").textContent !== words) $("notice-text").textContent = words;
  $("notice").hidden = !words;
  $("noted").hidden = !session.refusals.length;

  const finished = section === "rest" && !shut && session.phase !== "draft";
  main.dataset.item = showing?.viewer ? item.key : "";
  main.dataset.state = finished ? "done" : showing?.viewer ? showing.look.state : "loading";
}

function renderHelp({ cases }) {
  const kind = cases.some(({ url }) => url) ? "pictures" : "texts";
  for (const part of main.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== kind;
}

function renderQuestion(item) {
  const { question, position, planned } = item;
  const { asked, seconds, edition } = session;
  const part = asked?.length > 1 ? `Question ${asked.indexOf(question.number) + 1} of ${asked.length} · ` : "";
  $("count").textContent = `${part}${(position + 1).toLocaleString()} of ${planned.toLocaleString()}`;
  $("time-left").textContent = timeLeft(item, seconds);
  Object.assign($("progress"), { max: planned, value: position });

  const before = shownQuestion;
  shownQuestion = { ...question, edition };
  if (JSON.stringify(shownQuestion) === JSON.stringify(before)) return;
  choices = choicesOf(question, edition);
  write($("prompt"), question.prompt);
  $("choices").dataset.kind = question.kind;
  $("choices").replaceChildren(...choices.map(choiceButton));
  $("examples").replaceChildren(...choices.filter((each) => each.example || each.description).map(gradeFigure));
  // A grade's own letter is for that grade alone.
  for (const hint of main.querySelectorAll("[data-keys]")) hint.hidden = [...hint.dataset.keys].some(choiceFor);
  // Two questions can look alike, so a new one must catch the eye.
  const lit = { background: "var(--warning)", color: "var(--page)" };
  const isNew = before && (before.number !== question.number || before.prompt !== question.prompt);
  if (isNew) $("prompt").animate([lit, { ...lit, offset: 0.9 }], 5000);
}

/** Its examples must not outlast it. */
function forgetQuestion() {
  [shownQuestion, choices] = [null, []];
  for (const id of ["choices", "examples"]) $(id).replaceChildren();
}

function stage(item) {
  if (!item && !showing) return;
  const viewer = preloads.viewer(item);
  const lock = viewer ? item.question.lock : 0;
  $("why-not").close();
  $("window").ariaPressed = "false";
  for (const animation of $("lock").getAnimations()) animation.cancel();
  $("stage").replaceChildren(...(viewer ? [viewer.element] : []));
  showing = item && { item, viewer, look: new Look(lock, render) };
  if (!viewer) return;
  if (lock) $("lock").animate({ scale: ["1 1", "0 1"] }, 1000 * lock);
  followPointers(viewer, {
    windowing: () => $("window").ariaPressed === "true",
    onTap: (place) => item.question.kind === "pair" && choose(choices[place].value),
  });
}

const choose = (value) => isSeen() && session.answer(showing.item, { value }, showing.look.end());
const pass = (reason) => canPass() && session.answer(showing.item, { reason }, showing.look.end());

function askWhyNot() {
  if (!canPass()) return;
  $("own-reason").reset();
  $("not-loaded").hidden = Boolean(showing.viewer);
  $("why-not").showModal();
  shield($("why-not"));
}

function showGuide() {
  $("guide").showModal();
  $("guide").scrollTop = 0;
}

function dismissRefusals() {
  session.refusals = [];
  render();
}

const PAGE_KEYS = {
  u: () => session.undo(),
  backspace: () => session.undo(),
  c: askWhyNot,
  h: showGuide,
  "?": showGuide,
  escape: dismissRefusals,
};

const choiceFor = (name) => choices.find(({ keys }) => keys.includes(name));

function actionFor(name, repeat) {
  // A held key acts once. That goes for Enter on a button too.
  const once = (action) => action && (repeat ? () => {} : action);
  if (repeat && name === "enter") return () => {};
  if ($("why-not").open) {
    const reason = /^\d$/.test(name) && $("reasons").querySelectorAll("button:not([hidden])")[name - 1];
    return once(reason && (() => pass(reason.value)));
  }
  if (choiceFor(name)) return once(() => choose(choiceFor(name).value));
  if (name in VIEWER_KEYS) return () => showing?.viewer && VIEWER_KEYS[name](showing.viewer);
  return once(PAGE_KEYS[name]);
}

addEventListener("keydown", (event) => {
  // Shortcuts belong to the browser; but many keyboards need AltGr for [ and ].
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key);
  const reading = $("guide").open || !$("welcome").hidden || event.target.tagName === "INPUT";
  const action = !shortcut && !reading && findAction(event, (name) => actionFor(name, event.repeat));
  if (!action) return;
  event.preventDefault();
  action();
});

$("start").onclick = () => {
  welcomed = true;
  session.refresh();
  session.check();
};
$("choices").onclick = ({ target }) => target.closest("button") && choose(target.closest("button").value);
$("reasons").onclick = ({ target }) => target.closest("button") && pass(target.closest("button").value);
$("own-reason").onsubmit = (event) => {
  event.preventDefault();
  pass(event.target.elements.reason.value);
};
$("undo").onclick = $("undo-last").onclick = () => {
  shield($("undo"));
  session.undo();
};
$("cannot").onclick = askWhyNot;
$("help").onclick = showGuide;
$("noted").onclick = dismissRefusals;
// These go when tapped, and the second half of a double tap falls on whatever lay beneath.
for (const id of ["why-not", "guide", "noted"]) $(id).addEventListener("click", () => shield($("task")));
$("reset").onclick = () => showing?.viewer?.reset();
$("window").onclick = () => ($("window").ariaPressed = String($("window").ariaPressed !== "true"));

document.addEventListener("visibilitychange", () => document.hidden || session.refresh());
session.run();

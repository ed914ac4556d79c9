// The rater's page. `render` draws all of it from the session; events only change the session.

import { choiceButton, choicesOf, exampleFigure } from "./choices.js";
import { $ } from "./dom.js";
import { followPointers, VIEWER_KEYS } from "./gestures.js";
import { timeLeft } from "./pace.js";
import { Preloads } from "./preloads.js";
import { Session } from "./session.js";

const REFUSAL_MS = 6000;
const ENDINGS = {
  draft: ["The study has not opened yet", "This page will go on by itself when it does."],
  open: ["All done. Thank you!", "Every answer is saved. You can close this page."],
  closed: ["The study has closed", "Thank you for taking part."],
  shut: ["Please open your link again", "If it no longer works, ask the organiser for a new one."],
};

const main = document.querySelector("main");

const session = new Session({ onChange: render, onRefusal: showRefusal });
const preloads = new Preloads({ onLoad: render, onFailure: () => session.refresh() });
let welcomed = false;
let refusal = null;
/** What is on the stage: {item, viewer, paintedAt, ready}. */
let showing = null;
let shownQuestion = null;
let choices = [];

function render() {
  const { phase, last, unsaved } = session;
  const items = phase === "open" ? session.items : [];
  const [item] = items;
  preloads.keep(last && phase === "open" ? [...items, last.item] : items);
  welcomed ||= Boolean(unsaved || session.seconds.length);

  const busy = item || (unsaved && phase !== "shut");
  // The task's buttons, Undo among them, first appear with something to judge.
  const task = shownQuestion || preloads.viewer(item) ? "task" : null;
  const section = !phase ? null : !busy ? "rest" : welcomed ? task : "welcome";
  const arriving = section && $(section).hidden;
  for (const id of ["welcome", "task", "rest"]) $(id).hidden = id !== section;
  if (arriving && section === "welcome") $("start").focus({ preventScroll: true });

  const viewer = section === "task" ? preloads.viewer(item) : undefined;
  if (viewer !== showing?.viewer) stage(item, viewer);
  if (section === "task" && item) renderQuestion(item);
  if (section === "rest") [$("rest-heading").textContent, $("rest-message").textContent] = ENDINGS[phase];

  for (const button of [...$("choices").children, $("cannot")]) button.disabled = !showing?.ready;
  $("undo").disabled = $("undo-last").hidden = !last || phase !== "open";
  $("saving").textContent = unsaved ? "Saving…" : last ? "Saved" : "";
  renderNotice(item);

  const finished = section === "rest" && !unsaved && ["open", "closed"].includes(phase);
  main.dataset.item = showing?.item.key ?? "";
  main.dataset.state = finished ? "done" : !showing?.paintedAt ? "loading" : showing.ready ? "ready" : "locked";
}

function renderQuestion(item) {
  const { question, position, planned } = item;
  const { asked, seconds } = session;
  const part = asked.length > 1 ? `Question ${asked.indexOf(question.number) + 1} of ${asked.length} · ` : "";
  $("count").textContent = `${part}${(position + 1).toLocaleString()} of ${planned.toLocaleString()}`;
  $("time-left").textContent = timeLeft(item, seconds);
  Object.assign($("progress"), { max: planned, value: position });
  $("window").hidden = $("reset").hidden = !item.cases.some(({ url }) => url);

  const before = shownQuestion;
  shownQuestion = JSON.stringify(question);
  if (shownQuestion === before) return;
  choices = choicesOf(question);
  $("prompt").textContent = question.prompt;
  $("choices").dataset.kind = question.kind;
  $("choices").replaceChildren(...choices.map(choiceButton));
  $("examples").replaceChildren(...choices.filter(({ example }) => example).map(exampleFigure));
  // Two questions can look alike, so a new one must catch the eye.
  const lit = { background: "var(--warning)", color: "var(--page)" };
  if (before) $("prompt").animate([lit, { ...lit, offset: 0.9 }], 5000);
}

function renderNotice(item) {
  const { trouble, unsaved } = session;
  const waiting = unsaved ? ` ${unsaved} ${unsaved === 1 ? "answer is" : "answers are"} not saved yet.` : "";
  const fault = trouble ?? (preloads.failing(item) ? "The picture did not load." : null);
  const text = fault ? `${fault}${waiting} Trying again…` : (refusal ?? (session.phase === "shut" ? waiting : ""));
  if ($("notice").textContent !== text) $("notice").textContent = text;
  $("notice").hidden = !text;
}

function showRefusal(message) {
  refusal = message;
  setTimeout(() => {
    refusal = null;
    render();
  }, REFUSAL_MS);
}

function stage(item, viewer) {
  $("why-not").close();
  $("window").ariaPressed = "false";
  for (const animation of $("lock").getAnimations()) animation.cancel();
  $("stage").replaceChildren(...(viewer ? [viewer.element] : []));
  const mine = (showing = viewer ? { item, viewer } : null);
  if (!mine) return;
  followPointers(viewer, {
    windowing: () => $("window").ariaPressed === "true",
    onTap: (place, event) => item.question.kind === "pair" && answerByPointer(choices[place].value, event),
  });
  // A task queued during a frame runs once that frame is painted. Hidden tabs have no frames.
  requestAnimationFrame(() => setTimeout(() => showing === mine && startLock(mine)));
}

function startLock(mine) {
  const duration = 1000 * mine.item.question.lock;
  mine.paintedAt = performance.now();
  if (duration) $("lock").animate({ scale: ["1 1", "0 1"] }, duration);
  (function check() {
    const left = duration - (performance.now() - mine.paintedAt);
    mine.ready = left <= 0;
    if (!mine.ready) setTimeout(check, left + 1);
    render();
  })();
}

function answer(content) {
  if (!showing?.ready) return;
  session.answer(showing.item, content, Math.ceil(performance.now() - showing.paintedAt) / 1000);
}

function answerByPointer(value, event) {
  // The second half of a double click would answer an item that nobody has looked at.
  if (event.detail < 2 || event.pointerType === "touch") answer({ value });
}

function askWhyNot() {
  if (!showing?.ready) return;
  $("own-reason").reset();
  $("why-not").showModal();
}

const PAGE_KEYS = {
  u: () => session.undo(),
  backspace: () => session.undo(),
  c: askWhyNot,
  h: () => $("guide").showModal(),
  "?": () => $("guide").showModal(),
};

function actionFor({ key, repeat, target }) {
  const name = key.toLowerCase();
  if ($("guide").open || target.tagName === "INPUT") return null;
  if ($("why-not").open) return /^[1-3]$/.test(key) && !repeat && (() => $("reasons").children[key - 1].click());
  if (name in VIEWER_KEYS) return showing && (() => VIEWER_KEYS[name](showing.viewer));
  // A held key acts once. That goes for Enter on a button too.
  if (repeat) return ["enter", "backspace"].includes(name) && (() => {});
  const choice = choices.find((each) => each.key === name);
  return choice ? () => answer({ value: choice.value }) : PAGE_KEYS[name];
}

addEventListener("keydown", (event) => {
  // Shortcuts belong to the browser; but many keyboards need AltGr for [ and ].
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key);
  const action = !shortcut && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

$("start").onclick = () => {
  welcomed = true;
  render();
};
$("choices").onclick = (event) => {
  const button = event.target.closest("button");
  if (button) answerByPointer(button.value, event);
};
$("reasons").onclick = (event) => {
  const button = event.target.closest("button");
  if (button) answer({ reason: button.value });
};
$("own-reason").onsubmit = (event) => {
  event.preventDefault();
  answer({ reason: event.target.elements.reason.value });
};
$("undo").onclick = $("undo-last").onclick = PAGE_KEYS.u;
$("cannot").onclick = askWhyNot;
$("help").onclick = PAGE_KEYS.h;
$("reset").onclick = () => showing?.viewer.reset();
$("window").onclick = () => ($("window").ariaPressed = String($("window").ariaPressed !== "true"));

document.addEventListener("visibilitychange", () => document.hidden || session.refresh());
session.refresh();

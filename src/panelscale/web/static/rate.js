// The rater's page. `render` draws all of it from the session; events only change the session.

import { Answering } from "./answering.js";
import { gradeFigure } from "./choices.js";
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
// An answered picture stays this long for the next, as a blank in between would flicker and delay it.
const LINGER_MS = 100;

const main = document.querySelector("main");

const session = new Session(render);
const preloads = new Preloads({ onLoad: render, onFailure: () => session.refresh() });
/** The last round whose welcome has been passed, or was not needed. */
let welcomed = -1;
/** The item in hand: {item, viewer, look}. It has no viewer while its pictures fail to load. */
let showing = null;
let shownQuestion = null;
let answering = null;
let lingering;

const isSeen = () => showing?.viewer && showing.look.state === "ready";
const canPass = () => showing?.look.state === "ready";

function render() {
  const { given, unsaved, shut } = session;
  const open = session.phase === "open" && !shut;
  const items = open ? session.items : [];
  const [item] = items;
  preloads.keep(open ? [...items, ...given.slice(-KEPT_BEHIND).map(({ item }) => item)] : [], session.edition);
  // One who is at work already is stopped only by the instructions of a new round.
  const isAtWork = unsaved || session.seconds.length;
  if (item && isAtWork && !(item.instructions && item.position === 0 && !unsaved)) welcomed = Math.max(welcomed, item.round);

  const broken = preloads.failing(item) && !session.trouble;
  const arrived = preloads.viewer(item) || broken;
  // The task's buttons, Undo among them, first appear with something to judge.
  const task = shownQuestion || arrived ? "task" : null;
  const busy = item || (open && unsaved);
  const section = !(session.phase || shut) ? null : !busy ? "rest" : !item || welcomed >= item.round ? task : "welcome";
  const arriving = section && $(section).hidden;
  for (const id of ["welcome", "task", "rest"]) $(id).hidden = id !== section;
  if (arriving) shield($(section === "task" ? "undo" : section));
  if (arriving && section === "welcome") $("start").focus({ preventScroll: true });

  if (section === "rest" || section === "welcome") forgetQuestion();
  if (item) renderHelp(item);
  if (item && section === "task") renderQuestion(item);
  if (section !== "task" || !arrived || session.checking) stage(null);
  else if (item.key !== showing?.item.key || preloads.viewer(item) !== showing.viewer) stage(item);
  if (section === "rest") [$("rest-heading").textContent, $("rest-message").textContent] = ending(session);

  for (const button of answering?.senders ?? []) button.ariaDisabled = String(!isSeen());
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

function renderHelp({ views, questions, instructions, round }) {
  const applies = {
    pictures: views.some(({ url }) => url),
    texts: !views.some(({ url }) => url),
    views: views.filter(({ url, place }) => url && !place).length > 1,
    stacks: views.some(({ slices }) => slices > 1),
    ct: views.some(({ hounsfield }) => hounsfield),
    pairs: questions[0].kind === "pair" && views.some(({ url }) => url),
    measuring: questions.some(({ measure }) => measure),
    forms: questions.length > 1,
  };
  for (const part of main.querySelectorAll("[data-for]")) part.hidden = !applies[part.dataset.for];
  const words = `${session.rounds > 1 ? `Round ${round + 1} of ${session.rounds}. ` : ""}${instructions ?? ""}`;
  for (const part of main.querySelectorAll(".round")) if (part.textContent !== words) write(part, words);
}

function renderQuestion(item) {
  const { questions, screen, round, position, planned } = item;
  const { asked, rounds, seconds, edition } = session;
  $("count").textContent = [
    rounds > 1 && `Round ${round + 1} of ${rounds}`,
    asked?.length > 1 && `Question ${asked.indexOf(screen) + 1} of ${asked.length}`,
    `${(position + 1).toLocaleString()} of ${planned.toLocaleString()}`,
  ].filter(Boolean).join(" · ");
  $("time-left").textContent = timeLeft(item, seconds);
  Object.assign($("progress"), { max: planned, value: position });

  const before = shownQuestion;
  const prompt = questions.length > 1 ? `Answer ${questions.length} questions about this case` : questions[0].prompt;
  shownQuestion = { questions, screen, round, prompt, edition };
  if (JSON.stringify(shownQuestion) === JSON.stringify(before)) return;
  answering?.reset(null);
  answering = new Answering(questions, edition, (values) => isSeen() && send(values));
  write($("prompt"), prompt);
  $("choices").replaceChildren(...answering.elements);
  answering.reset(showing?.viewer);
  const choices = answering.fields.flatMap((field) => field.choices);
  $("task").classList.toggle("beside", answering.isForm || choices.some(({ group }) => group) || Boolean($("choices").querySelector("small, img")));
  $("examples").replaceChildren(...choices.filter((each) => each.example || each.description).map(gradeFigure));
  for (const hint of main.querySelectorAll("[data-keys]")) hint.hidden = [...hint.dataset.keys].some((key) => answering.takes(key));
  // Two questions can look alike, so a new one must catch the eye.
  const lit = { background: "var(--warning)", color: "var(--page)" };
  const isNew = before && ["screen", "round", "prompt"].some((part) => before[part] !== shownQuestion[part]);
  if (isNew) $("prompt").animate([lit, { ...lit, offset: 0.9 }], 5000);
}

/** Its examples must not outlast it. */
function forgetQuestion() {
  answering?.reset(null);
  shownQuestion = answering = null;
  for (const id of ["choices", "examples"]) $(id).replaceChildren();
}

function stage(item) {
  if (!item && !showing) return;
  const viewer = preloads.viewer(item);
  const lock = viewer ? item.lock : 0;
  $("why-not").close();
  $("window").ariaPressed = "false";
  for (const animation of $("lock").getAnimations()) animation.cancel();
  showing?.viewer?.leave();
  const replace = () => $("stage").replaceChildren(...(viewer ? [viewer.element] : []));
  clearTimeout(lingering);
  if (session.checking && session.unsaved) lingering = setTimeout(replace, LINGER_MS);
  else replace();
  showing = item && { item, viewer, look: new Look(lock, render) };
  answering?.reset(viewer);
  if (!viewer) return;
  viewer.enter();
  if (lock) $("lock").animate({ scale: ["1 1", "0 1"] }, 1000 * lock);
  followPointers(viewer, {
    windowing: () => $("window").ariaPressed === "true",
    grab: (pane, event) => answering.measuring?.grab(pane, event),
    onTap(pane, event) {
      if (item.questions[0].kind === "pair") answering.send([pane.view.place ? "right" : "left"]);
      else answering.measuring?.tap(pane, event);
    },
  });
}

const send = ([value, ...others], reason) => session.answer(showing.item, { value, others, reason }, showing.look.end());

/** The reason is for the questions that are unanswered or, if there is none such, for all. */
function pass(reason) {
  const { values, isForm } = answering;
  const keeps = isForm && showing?.viewer && values.includes("");
  if (canPass()) send(values.map((value) => (keeps ? value : "")), reason);
}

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

function actionFor(name, event) {
  // A held key acts once. That goes for Enter on a button too.
  const once = (action) => action && (event.repeat ? () => {} : action);
  if (event.repeat && name === "enter") return () => {};
  if ($("why-not").open) {
    const reason = /^\d$/.test(name) && $("reasons").querySelectorAll("button:not([hidden])")[name - 1];
    return once(reason && (() => pass(reason.value)));
  }
  const answer = showing?.viewer && answering.actionFor(name, event);
  if (answer) return answer;
  if (name in VIEWER_KEYS) return () => showing?.viewer && VIEWER_KEYS[name](showing.viewer);
  // A grade U must undo nothing, even while another question is in hand or the next case loads.
  return !answering?.takes(name) && once(PAGE_KEYS[name]);
}

const isForNumber = ({ key }) => /^([\d.,−-]|Backspace|Delete|Arrow(Left|Right)|Home|End)$/.test(key);

addEventListener("keydown", (event) => {
  // Shortcuts belong to the browser; but many keyboards need AltGr for [ and ].
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key);
  const isTyped = event.target.matches(".number") ? !event.target.readOnly && isForNumber(event) : event.target.matches("input:not([type=range])");
  const reading = $("guide").open || !$("welcome").hidden || isTyped;
  const action = !shortcut && !reading && findAction(event, (name) => actionFor(name, event));
  if (!action) return;
  event.preventDefault();
  action();
});

$("start").onclick = () => {
  welcomed = session.items[0]?.round ?? welcomed;
  session.refresh();
  session.check();
};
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

// The screen that follows a command, and then leads to what it made.

import { $, make } from "../dom.js";
import { act, ask, button, complain, launch, link, option, resultOf, reveal } from "./page.js";
import { scaledQuestions } from "./table.js";

const LOOK_MS = 400;
// For each command: the heading while it works, when its own page is open, and when it is done.
const WORDS = {
  analyze: { working: "Analysing…", done: "Your report is ready" },
  reference: { working: "Saving the scale…", done: "The scale is saved" },
  place: { working: "Placing the case…", serving: "Compare the picture", open: "Open the comparisons", done: "The case is placed", advice: "Come back here when you have chosen “Save and finish”." },
  study: { working: "Starting the study…", serving: "The study is running", open: "Open the organiser's pages", done: "The study is paused", advice: "Its links work for as long as panelscale runs. To go on another day, open it again under “Run a study”." },
  demo: { working: "Drawing the knees…", serving: "The example study is ready", open: "Start judging", done: "The example study is over", advice: "Nothing that you answer is kept." },
};
let [timer, drawn] = [0, ""];

export const stopFollowing = () => (clearTimeout(timer), (timer = 0));

export async function showRun(key, stop = false) {
  stopFollowing();
  const state = await ask("follow", { key, stop });
  draw(key, state);
  const again = () => location.hash === `#run/${encodeURIComponent(key)}` && showRun(key).catch((error) => complain(error.message));
  if (state.running) timer = setTimeout(again, LOOK_MS);
}

function draw(key, state) {
  const [doing, done, total] = state.step;
  const bar = $("working").querySelector("progress");
  if ($("step").textContent !== doing) $("step").textContent = doing;
  if (done && done < total) bar.value = done / total;
  else bar.removeAttribute("value");
  $("compiling").hidden = !state.compiling;

  // Buttons that were made anew at every look could not be pressed.
  const stage = JSON.stringify([key, state.command, state.running, state.link, state.printed]);
  if (stage === drawn) return;
  drawn = stage;
  const name = state.command.match(/\npanelscale (\w+)/)[1];
  const words = WORDS[name];
  const ended = state.succeeded ? words.done : state.problem ? "That did not work" : "Stopped";
  $("run").querySelector("h1").textContent = state.link ? words.serving : state.running ? words.working : ended;
  $("working").hidden = !state.running || Boolean(state.link);
  $("failure").textContent = state.problem;
  $("advice").textContent = state.link ? words.advice : "";
  const newTab = { target: "_blank", className: "primary" };
  const back = { analyze: "Back to the table", place: "Back" }[name];
  const actions = [
    state.link && link(words.open, state.link, newTab),
    state.running && button("Stop", () => act("Stopping…", () => showRun(key, true))),
    state.folder && link("Open the report", resultOf(key, "report.html"), newTab),
    ...Object.entries(state.downloads ?? {}).map(([file, text]) => link(text, resultOf(key, file))),
    state.folder && button("Open the folder", () => reveal(key)),
    name === "reference" && state.succeeded && link("Place a case", "#place", { className: "primary" }),
    !state.running && name === "analyze" && link(back, `#table/${encodeURIComponent(key)}`),
    state.problem && name === "place" && link(back, "#place"),
    link("Home", "#"),
  ];
  $("next").replaceChildren(...actions.filter(Boolean));
  $("where").hidden = !state.folder;
  $("where").lastChild.textContent = state.folder ?? "";
  $("warnings").replaceChildren(...state.warnings.map((text) => make("p", { className: "notice" }, text)));
  $("printed").textContent = state.succeeded && (state.folder || name === "reference") ? state.printed.replace(/.*link.*\n.*\/join#.*\n/, "").trim() : "";
  $("command").textContent = state.command;

  const questions = name === "analyze" && state.succeeded ? scaledQuestions(key) : [];
  $("keep").hidden = !questions.length;
  $("keep").question.replaceChildren(...questions.map((question) => option(question, question)));
  $("keep").onsubmit = (event) => (event.preventDefault(), launch("keep", { key, question: event.target.question.value }));
}

// Compares one new case with a reference's anchors. The server keeps the answers and chooses each pair.

import { $ } from "./dom.js";
import { followPointers, VIEWER_KEYS } from "./gestures.js";
import { beforeRetry, post } from "./http.js";
import { findAction } from "./keys.js";
import { Look, shield } from "./look.js";
import { Viewer } from "./viewer.js";

const ACTION_KEYS = { arrowleft: "left", arrowright: "right", u: "undo", backspace: "undo", c: "skip" };
const ANSWERS = ["left", "right", "skip"];
const main = document.querySelector("main");
let item = null;
let viewer = null;
let look = null;

async function act(action) {
  if (item !== null && main.dataset.state === "loading") return;
  if (ANSWERS.includes(action)) {
    if (look?.state !== "ready") return;
    look.end();
  }
  look = null;
  mark("loading");
  // The server ignores an action for an item that has passed, so sending it again is safe.
  const body = new URLSearchParams({ action, item });
  for (;;) {
    try {
      await show(await (await post("act", body)).json());
      return ($("notice").hidden = true);
    } catch {
      $("notice").hidden = false;
      await beforeRetry();
    }
  }
}

async function show(state) {
  const asking = state.asking && !state.finished;
  const next = asking ? await Viewer.load(state.views) : null;
  viewer?.release();
  [viewer, item] = [next, state.item];
  if (asking) showPair(state);
  else showResult(state);
  [$("task").hidden, $("result").hidden] = [!asking, asking];
  for (const button of main.querySelectorAll("[value=undo]")) button.disabled = !state.canUndo;
  main.dataset.item = asking ? item : "";
  for (const part of [$("result"), ...main.querySelectorAll(".tools")]) shield(part);
  if (asking) look = new Look(0, () => look && mark(look.state));
  else mark("done");
}

function mark(state) {
  main.dataset.state = state;
  for (const action of ANSWERS) main.querySelector(`[value=${action}]`).ariaDisabled = String(state !== "ready");
}

function showPair({ done, wanted, canStop }) {
  main.querySelector("[value=enough]").hidden = !canStop;
  $("stage").replaceChildren(viewer.element);
  viewer.enter();
  followPointers(viewer, { onTap: ({ view }) => act(view.place ? "right" : "left"), windowing: () => false });
  $("count").textContent = `${done + 1} of ${wanted}`;
  Object.assign($("progress"), { max: wanted, value: done });
}

function showResult({ result, canAskMore, finished }) {
  $("words").textContent = result?.words ?? "No comparison was made.";
  const raised = Object.keys(result?.flags ?? {}).filter((flag) => result.flags[flag]);
  $("flags").textContent = raised.length ? `${raised.join("; ")}.` : "";
  $("ruler").hidden = !result;
  if (result) {
    Object.assign($("range").style, { left: `${result.percentile_low}%`, right: `${100 - result.percentile_high}%` });
    $("mark").style.left = `${result.percentile}%`;
  }
  main.querySelector("[value=more]").disabled = !canAskMore;
  [$("afterwards").hidden, $("finished").hidden] = [finished, !finished];
}

for (const button of main.querySelectorAll("button[value]")) button.onclick = () => act(button.value);
$("reset").onclick = () => viewer.reset();
addEventListener("keydown", (event) => {
  if (!viewer || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = findAction(event, (name) => ACTION_KEYS[name] ?? VIEWER_KEYS[name]);
  if (typeof action === "function") action(viewer);
  else if (event.repeat) event.preventDefault(); // A held key, Enter included, answers once.
  else if (action) act(action);
});
act("");

// The home page. The part of its address after # names the screen, so that Back and Reload work.

import { $ } from "../dom.js";
import { isLayout, isTable, onFiles, send } from "./files.js";
import { act, ask, attempt, button, complain, fillList, go, known, launch, link, resultOf, reveal } from "./page.js";
import { addToPlacing, showPlacing } from "./placing.js";
import { showRun, stopFollowing } from "./running.js";
import { hasFile, hasSheets, showTable } from "./table.js";

const MOST_EARLIER = 8;
const SCREENS = { home: showHome, table: showTable, run: showRun, study: showStudies, place: showPlacing, example() {} };
// The folder of the last table. It goes when another takes its place, unless it has results.
let draft = "";

async function showHome() {
  const { reports, running } = await ask("overview");
  const named = (key) => key.replace(/:$/, "").replace(":", ": ");
  fillList("running", running.map((key) => [named(key), link("Show", `#run/${encodeURIComponent(key)}`)]));
  const report = (key) => link("Report", resultOf(key, "report.html"), { target: "_blank" });
  fillList("earlier", reports.slice(0, MOST_EARLIER).map((key) => [key, report(key), button("Folder", () => reveal(key))]));
}

async function showStudies() {
  const { studies } = await ask("overview");
  const doing = (text, name, scale) => button(text, () => launch("study", { name, scale }));
  fillList("studies", studies.map((name) => [name, doing("Open", name, false), doing("Save its scale", name, true)]));
}

function where() {
  const [screen, key = ""] = location.hash.slice(1).split("/");
  return [Object.hasOwn(SCREENS, screen) ? screen : "home", decodeURIComponent(key)];
}

async function show() {
  let [screen, key] = where();
  stopFollowing();
  try {
    await SCREENS[screen](key);
  } catch (error) {
    complain(error.message);
    screen = "home";
    history.replaceState(null, "", "#");
    await showHome();
  } finally {
    for (const name in SCREENS) $(name).hidden = name !== screen;
  }
  if (screen === "table") draft = key;
  scrollTo(0, 0);
  $(screen).querySelector("h1").focus();
}

async function begin(action, name) {
  if (draft) await ask("discard", { key: draft }).catch(() => {});
  return (draft = (await ask(action, { name })).key);
}

async function take(files) {
  const [screen, open] = where();
  if (screen === "place") return addToPlacing(files);
  const [other] = files.find(([name]) => !isTable(name) && !isLayout(name)) ?? [];
  if (other) throw new Error(`${other} is not a spreadsheet. Give a file that ends in ${known.suffixes.join(", ")}. For pictures, choose “Run a study” or “Place a case”.`);
  const names = files.map(([name]) => name);
  const twice = names.find((name, place) => names.indexOf(name) < place);
  if (twice) throw new Error(`Two of the files are called ${twice}. Give each its own name, such as its rater's.`);
  const adding = screen === "table" && hasSheets();
  const key = adding ? open : await begin("begin", files[0][0].split("/")[0]);
  const again = adding && names.map((name) => name.split("/")[0]).find(hasFile);
  if (again) complain(`${again} takes the place of the earlier one. To use both, give them different names.`, "notice");
  const shown = screen === "table" && key === open;
  try {
    await send(key, files);
    if (!shown) go("table", key);
  } finally {
    $("busy").textContent = "Reading…";
    if (shown) await showTable(key);
  }
}

onFiles(take);
$("reveal-all").onclick = () => reveal("");
$("demo").onclick = () => launch("demo");
$("new-study").onsubmit = (event) => (event.preventDefault(), launch("study", { name: new FormData(event.target).get("name") }));
for (const each of $("example").querySelectorAll("button[value]")) {
  each.onclick = () => act("Writing the example…", async () => go("table", await begin("example", each.value)));
}
addEventListener("hashchange", () => act(where()[0] === "table" ? "Reading…" : "", show));
attempt("", show);

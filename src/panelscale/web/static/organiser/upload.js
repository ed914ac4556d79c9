// Choosing files, sending them one by one, and following their import.

import { $ } from "../dom.js";
import { beforeRetry } from "../http.js";
import { ask, counted, warnOnLeaving } from "./ask.js";

const POLL_MS = 300;
const AT_A_TIME = 3;
const { mostMb, mostZipGb } = $("upload").dataset;

/** Each chosen file, by its path. */
const files = new Map();
let table = null;
let sending = null;

const isTable = (name) => $("table").accept.split(",").some((suffix) => name.toLowerCase().endsWith(suffix));
const bytesOf = (entries) => entries.reduce((sum, [, file]) => sum + file.size, 0);

function choose(entries) {
  const tables = entries.filter(([name]) => isTable(name));
  if (tables.length === 1 && !table) {
    table = tables[0][1];
    entries = entries.filter((entry) => entry !== tables[0]);
  }
  for (const [name, file] of entries) {
    // Hospitals' exports repeat names such as IM0001.
    let free = name;
    for (let copy = 2; files.has(free); copy++) free = `${copy}/${name}`;
    files.set(free, file);
  }
  render();
}

function render() {
  const megabytes = Math.ceil(bytesOf([...files]) / 1e6).toLocaleString();
  $("chosen").textContent = files.size ? `${counted(files.size, "file")} chosen, ${megabytes} MB` : "";
  $("table-name").textContent = table?.name ?? "";
  $("no-files").hidden = !files.size;
  $("no-table").hidden = !table;
  $("send").disabled = !files.size && !table;
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const some = await new Promise((...ends) => reader.readEntries(...ends));
    if (!some.length) return found.flat();
    found.push(...(await Promise.all(some.map(filesIn))));
  }
}

function showProgress(words, done, total) {
  $("doing").textContent = words;
  Object.assign($("bar"), { max: total || 1, value: done });
}

function showProblem(message) {
  Object.assign($("problem"), { textContent: message, hidden: !message });
  $("problem").scrollIntoView({ block: "nearest" });
}

/** Why a file is not even sent, if it is not. */
async function refusalOf(name, file) {
  const zip = /\.zip$/i.test(name);
  if (zip && file.size >= mostZipGb * 1e9) return `it is over the limit of ${mostZipGb} GB; unpack it and add the folder`;
  if (!zip && file.size > mostMb * 1e6) return `it is over the limit of ${mostMb} MB; save a smaller copy`;
  return file.slice(0, 1).arrayBuffer().then(() => null, () => "it cannot be read");
}

/** Returns the files that did not arrive, each with the reason. */
async function sendFiles(place, signal) {
  const waiting = [...files];
  const total = bytesOf(waiting);
  const refused = [];
  let [started, bytes] = [0, 0];
  async function sendInTurn() {
    while (started < waiting.length && !signal.aborted) {
      const [name, file] = waiting[started++];
      let sent = 0;
      const onProgress = (loaded) => {
        [bytes, sent] = [bytes + loaded - sent, loaded];
        showProgress(`Sending file ${started.toLocaleString()} of ${files.size.toLocaleString()}…`, bytes, total);
      };
      const refusal = (await refusalOf(name, file)) ?? (await ask(`${place}/file`, file, { name, signal, onProgress })).refusal;
      if (refusal) refused.push([name, refusal]);
      onProgress(file.size);
    }
  }
  await Promise.all(Array.from({ length: AT_A_TIME }, sendInTurn));
  signal.throwIfAborted();
  return refused;
}

async function upload() {
  sending = new AbortController();
  const { signal } = sending;
  showProblem("");
  $("outcome")?.remove();
  $("upload").hidden = true;
  $("working").hidden = $("stop").hidden = false;
  $("hint").textContent = "Keep this page open until the files have been sent.";
  let place;
  try {
    place = `cases/uploads/${(await ask("cases/uploads")).upload}`;
    if (table) await ask(`${place}/table${files.size ? "" : "?alone"}`, table, { name: table.name, signal });
    await ask(`${place}/import`, JSON.stringify(await sendFiles(place, signal)));
    follow();
  } catch (error) {
    const message = signal.aborted ? "Stopped." : error.message;
    sending.abort();
    if (place) await ask(`${place}/cancel`).catch(() => null);
    $("upload").hidden = false;
    $("working").hidden = true;
    showProblem(`${message} Nothing was added.`);
  }
  sending = null;
}

async function follow() {
  $("stop").hidden = true;
  $("hint").textContent = "This goes on even if you leave the page.";
  for (;;) {
    const job = await fetch("cases/job").then((reply) => reply.json()).catch(() => null);
    if (!job) {
      $("doing").textContent = "No connection. Trying again…";
      await beforeRetry();
    } else if (job.running) {
      const count = job.total ? ` ${job.done.toLocaleString()} of ${job.total.toLocaleString()}` : "";
      showProgress(`${job.doing}${count}…`, job.done, job.total);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    } else return location.replace("cases");
  }
}

for (const button of document.querySelectorAll("[data-opens]")) button.onclick = () => $(button.dataset.opens).click();
$("files").onchange = $("folder").onchange = ({ target }) => {
  choose([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
  target.value = "";
};
$("table").onchange = ({ target }) => {
  [table] = target.files;
  target.value = "";
  render();
};
$("no-files").onclick = () => {
  files.clear();
  render();
};
$("no-table").onclick = () => {
  table = null;
  render();
};
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", async (event) => {
  event.preventDefault();
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  try {
    if (!sending) choose((await Promise.all(entries.map(filesIn))).flat());
  } catch {
    showProblem("What you dropped cannot be read. Use the buttons to choose it.");
  }
});
$("upload").onsubmit = (event) => {
  event.preventDefault();
  upload();
};
$("stop").onclick = () => sending?.abort();
warnOnLeaving(() => sending);
if (!$("working").hidden) follow();

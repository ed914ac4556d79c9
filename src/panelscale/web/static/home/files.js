// Taking dropped or chosen files, and copying them into their folder.

import { $ } from "../dom.js";
import { act, ask, known } from "./page.js";

export const isTable = (name) => known.suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
export const isLayout = (name) => name.toLowerCase().endsWith(known.layoutSuffix);
const promised = (call) => new Promise(call);

/** Of a folder, only the tables that lie in it: it may well hold pictures too. */
async function filesIn(entry) {
  if (entry.isFile) return [[entry.name, await promised(entry.file.bind(entry))]];
  const [reader, files] = [entry.createReader(), []];
  for (let some; (some = await promised(reader.readEntries.bind(reader))).length; ) {
    for (const inner of some.filter((each) => each.isFile && isTable(each.name) && !/^(\.|~\$)/.test(each.name))) {
      files.push([`${entry.name}/${inner.name}`, await promised(inner.file.bind(inner))]);
    }
  }
  if (!files.length) throw new Error(`The folder ${entry.name} holds no tables. For pictures, choose “Run a study”.`);
  return files;
}

export async function send(key, files) {
  for (const [name, file] of files) {
    let start = 0;
    do {
      $("busy").textContent = `Copying ${name}: ${Math.floor((100 * start) / (file.size || 1))}%`;
      const piece = await file.slice(start, start + known.pieceBytes).arrayBuffer().catch(() => null);
      if (!piece) throw new Error(`${name} cannot be read. Close it in other programs, and try again.`);
      await ask("receive", { key, name, start, size: file.size }, piece);
    } while ((start += known.pieceBytes) < file.size);
  }
}

/** `take` is given pairs of a name and a file. */
export function onFiles(take) {
  const plain = (files) => [...files].map((file) => [file.name, file]);
  const dragging = (now) => document.body.classList.toggle("dragging", now);
  addEventListener("dragover", (event) => (event.preventDefault(), dragging(true)));
  addEventListener("dragleave", () => dragging(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    dragging(false);
    const files = plain(event.dataTransfer.files);
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const withFolders = async () => (await Promise.all(entries.map(filesIn))).flat();
    if (files.length) act("Copying…", async () => take(entries.some((each) => each.isDirectory) ? await withFolders() : files));
  });
  for (const choose of document.querySelectorAll(".choose")) choose.onclick = () => $("chooser").click();
  $("chooser").onchange = ({ target }) => {
    const files = plain(target.files);
    target.value = "";
    if (files.length) act("Copying…", () => take(files));
  };
}

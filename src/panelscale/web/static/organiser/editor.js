// Drawing masks and a crop. A box's edges are kept in its fields, as percentages of the picture.

import { $, make } from "../dom.js";
import { counted } from "./ask.js";
import { pictureUrl } from "./tiles.js";

const EDGES = ["left", "top", "right", "bottom"];
const LEAST_DRAG = 4;

/** `pictures` can be stepped through. In `bulk` the boxes go on all, else on the one in view. */
let pictures, place, bulk, save;
/** Whether the picture for which the fields hold is a mirrored one. */
let mirrored;

const rows = () => [...$("numbers").children];
const boxOf = (row) => Object.fromEntries(EDGES.map((edge) => [edge, row.elements[edge].valueAsNumber / 100]));

function setBox(row, box) {
  for (const edge of EDGES) row.elements[edge].value = Math.round(box[edge] * 10_000) / 100;
  paint();
}

function addBox(box) {
  const kind = $("edit").elements.tool.value;
  if (kind === "crop") rows().find((row) => row.className === "crop")?.remove();
  const row = $("box-numbers").content.firstElementChild.cloneNode(true);
  row.className = kind;
  row.querySelector("legend").textContent = `${kind === "crop" ? "Crop" : "Mask"}, in % of the picture`;
  row.querySelector("button").onclick = () => {
    row.remove();
    $("add-box").focus();
    paint();
  };
  setBox($("numbers").appendChild(row), box);
  return row;
}

function paint() {
  const outlines = rows().map((row) => {
    const { left, top, right, bottom } = boxOf(row);
    const outline = make("div", { className: row.className });
    outline.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    return outline;
  });
  $("boxes").replaceChildren(...outlines);
  $("apply").disabled = !outlines.length;
  // One picture's boxes must not be lost, or carried to the next, by a slip.
  const held = !bulk && outlines.length > 0;
  $("earlier").disabled = held || !place;
  $("later").disabled = held || place === pictures.length - 1;
}

/** A slice is asked for only once the last has come, or quick scrolling would show none. */
function showSlice(at = $("slice").valueAsNumber) {
  const each = pictures[place];
  $("slice").value = at;
  at = $("slice").valueAsNumber;
  const url = each.slices > 1 ? `${pictureUrl(each, "slice")}&at=${at}` : pictureUrl(each, "screen");
  if (!$("big").complete || $("big").getAttribute("src") === url) return;
  $("big").src = url;
  $("slice-name").textContent = `Slice ${at + 1} of ${each.slices}`;
}

function show(to) {
  const each = pictures[(place = to)];
  if ($("follow").checked && each.flipped !== mirrored) {
    for (const row of rows()) {
      const box = boxOf(row);
      setBox(row, { ...box, left: 1 - box.right, right: 1 - box.left });
    }
  }
  mirrored = each.flipped;
  $("big").removeAttribute("src"); // or the last picture would stay until this one has loaded
  $("big").alt = `The picture of ${each.code}`;
  $("editor-heading").textContent = `${each.code} ${each.name}`.trim();
  [$("stack").hidden, $("one-slice").hidden, $("only").checked] = [each.slices < 2, bulk, false];
  $("slice").max = each.slices - 1;
  showSlice(each.slices >> 1);
  $("which").textContent = `${(place + 1).toLocaleString()} of ${pictures.length.toLocaleString()}${bulk ? " selected" : ""}`;
  paint();
}

function offer(chosen, problem) {
  $("apply").textContent = `Apply to ${counted(chosen.length, "picture")}`;
  Object.assign($("refused"), { textContent: problem ?? "", hidden: !problem });
}

export function openEditor(all, chosen, onSave) {
  [pictures, bulk, save] = [all, chosen.length > 1, onSave];
  $("numbers").replaceChildren();
  $("mixed").hidden = new Set(chosen.map((each) => each.flipped)).size < 2;
  offer(chosen);
  show(all.indexOf(chosen[0]));
  $("editor").showModal();
}

$("big").onload = ({ target }) => {
  $("canvas").style.setProperty("--shape", target.naturalWidth / target.naturalHeight);
  showSlice();
};
$("slice").oninput = () => showSlice();
$("easel").onwheel = (event) => {
  event.preventDefault();
  showSlice($("slice").valueAsNumber + Math.sign(event.deltaY));
};

// On the easel, so that a box can begin outside the picture and so reach its very edge.
$("easel").onpointerdown = (start) => {
  const frame = $("big").getBoundingClientRect();
  const share = (pixel, from, size) => Math.min(Math.max((pixel - from) / size, 0), 1);
  let row;
  $("easel").setPointerCapture(start.pointerId);
  $("easel").onpointermove = (now) => {
    const [left, right] = [start.x, now.x].map((x) => share(x, frame.left, frame.width)).sort((a, b) => a - b);
    const [top, bottom] = [start.y, now.y].map((y) => share(y, frame.top, frame.height)).sort((a, b) => a - b);
    if (Math.min((right - left) * frame.width, (bottom - top) * frame.height) < LEAST_DRAG) return;
    if (row) setBox(row, { left, top, right, bottom });
    else row = addBox({ left, top, right, bottom });
  };
};
$("easel").onlostpointercapture = () => ($("easel").onpointermove = null);
$("add-box").onclick = () => {
  const crop = $("edit").elements.tool.value === "crop";
  addBox(crop ? { left: 0.1, top: 0.1, right: 0.9, bottom: 0.9 } : { left: 0, top: 0, right: 0.3, bottom: 0.1 }).elements.left.focus();
};
$("numbers").oninput = paint;
$("earlier").onclick = () => show(place - 1);
$("later").onclick = () => show(place + 1);
$("leave").onclick = () => $("editor").close();
$("edit").onsubmit = async (event) => {
  event.preventDefault();
  const targets = bulk ? pictures : [pictures[place]];
  if (!confirm(`Remove these pixels from ${counted(targets.length, "picture")}? This cannot be undone.`)) return;
  const boxes = (kind) => rows().filter((row) => row.className === kind).map(boxOf);
  const edit = { masks: boxes("mask"), crop: boxes("crop")[0], drawn_mirrored: $("follow").checked ? mirrored : null };
  if ($("only").checked) edit.only_slice = $("slice").valueAsNumber;
  $("edit").inert = $("easel").inert = true;
  $("apply").textContent = "Working…";
  const { left, problem } = await save(targets, edit);
  $("edit").inert = $("easel").inert = false;
  if (!left.length) return $("editor").close();
  // The boxes stay, for the pictures that are still to be done.
  if (bulk) [pictures, place] = [left, 0];
  offer(left, problem);
  show(place);
  $("apply").focus();
};

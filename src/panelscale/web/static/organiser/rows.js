// More rows in a form's table of grades or conditions: by its button, or by pasting from a spreadsheet.

const rows = document.querySelector("#rows tbody");
const button = document.getElementById("add-row");
const cellsOf = (row) => [...row.querySelectorAll("input, textarea")];

function addRow() {
  const row = rows.appendChild(rows.lastElementChild.cloneNode(true));
  for (const cell of cellsOf(row)) cell.value = "";
  return row;
}

function paste(event) {
  const text = event.clipboardData.getData("text").replace(/[\r\n]+$/, "");
  if (event.target.tagName !== "INPUT" || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  let row = null;
  const first = cellsOf(event.target.closest("tr")).indexOf(event.target);
  for (const line of text.split(/\r?\n/)) {
    row = row ? (row.nextElementSibling ?? addRow()) : event.target.closest("tr");
    const values = line.split("\t");
    cellsOf(row).slice(first, first + values.length).forEach((cell, place) => (cell.value = values[place]));
  }
}

button?.addEventListener("click", () => cellsOf(addRow())[0].focus());
if (button) rows.addEventListener("paste", paste);

// One more row in the table of grades.

document.getElementById("add-grade")?.addEventListener("click", () => {
  const rows = document.querySelector("#scale tbody");
  const row = rows.appendChild(rows.lastElementChild.cloneNode(true));
  for (const input of row.querySelectorAll("input")) input.value = "";
  row.querySelector("input").focus();
});

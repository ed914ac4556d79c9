// What a button or form can ask for with an attribute, on every page of the organiser's.

// data-confirm="Question?" on a form or its button: ask first. A form is sent once, however often it is clicked.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || (event.submitter?.formMethod || form.method) !== "post") return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return event.preventDefault();
  form.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// data-copy="text" on a button.
addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = "Copied";
});

// What a button or form can ask for with an attribute, on every page of the organiser's.

// data-confirm="Question?" on a form: ask first. A form is sent once, however often it is clicked.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy === "true" || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    return event.preventDefault();
  }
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

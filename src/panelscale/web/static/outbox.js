// The answers and undoings that the server has not yet stored, kept in the browser for one rater.
// Each has an entry of its own, so that no tab can overwrite another's, and any tab can send them.

const PREFIX = `outbox ${document.querySelector("main").dataset.outbox} `;

/** Oldest first. */
export function waiting() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  const actions = names.map((name) => JSON.parse(localStorage.getItem(name))).filter(Boolean);
  return actions.sort((a, b) => a.turn - b.turn);
}

export function add(action) {
  const name = PREFIX + crypto.randomUUID();
  localStorage.setItem(name, JSON.stringify({ ...action, name, turn: (waiting().at(-1)?.turn ?? 0) + 1 }));
}

export const remove = ({ name }) => localStorage.removeItem(name);

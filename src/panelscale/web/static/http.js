// Requests to the study's server.

export const RETRY_MS = 1000;
const PATIENCE_MS = 10_000;
export const token = document.querySelector("meta[name=csrf-token]").content;

export const beforeRetry = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

export function post(url, body) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return fetch(url, { method: "POST", headers: { "X-CSRFToken": token }, body, signal });
}

export async function download(url, patience = 3 * PATIENCE_MS) {
  const response = await fetch(url, { signal: AbortSignal.timeout(patience) });
  if (!response.ok) throw new Error(`The server replied ${response.status}.`);
  return response;
}

/** The heading and the message of the page with which the server refuses a link. */
export async function refusalIn(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return ["h1", "p"].map((tag) => page.querySelector(tag)?.textContent ?? "");
}

// Exchanges the secret after the link's # for a cookie, and moves on to its owner's page.

import { $ } from "./dom.js";
import { beforeRetry, post } from "./http.js";

const say = (id, text) => ($(id).textContent = text);

async function join(secret) {
  for (;;) {
    const response = await post("join", new URLSearchParams({ secret })).catch(() => null);
    if (response?.ok) return location.replace((await response.json()).home);
    if (response?.status === 403) {
      say("heading", "This link does not work");
      return say("message", "Check that you copied all of it and that cookies are allowed, or ask the organiser for a new one.");
    }
    say("message", "No connection. Trying again…");
    await beforeRetry();
  }
}

addEventListener("hashchange", () => location.reload());
join(location.hash.slice(1));

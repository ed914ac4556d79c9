// Exchanges the secret after the link's # for a cookie, and moves on to its owner's page.

import { $ } from "./dom.js";
import { beforeRetry, post, refusalIn } from "./http.js";

const say = (id, text) => ($(id).textContent = text);

async function join(secret) {
  for (;;) {
    const response = await post("join", new URLSearchParams({ secret })).catch(() => null);
    if (response?.ok) return location.replace((await response.json()).home);
    if (response?.status === 403) {
      const [heading, message] = await refusalIn(response);
      say("heading", heading);
      return say("message", message);
    }
    say("message", "No connection. Trying again…");
    await beforeRetry();
  }
}

addEventListener("hashchange", () => location.reload());
join(location.hash.slice(1));

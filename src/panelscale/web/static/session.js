// A rater's place in the study. Answers take effect here at once, wait in an outbox, and are sent
// in order until the server has stored or refused each.

import { beforeRetry, post } from "./http.js";

const PACE_SAMPLE = 30;
const STORAGE_KEY = `outbox ${location.pathname}`;

const randomKey = () => crypto.randomUUID();

export class Session {
  /** "draft", "open" or "closed", as the server last said; "shut" once it refuses the link. */
  phase = null;
  /** The numbers of this rater's questions, and their latest viewing times. */
  asked = [];
  seconds = [];
  /** The answer that can be undone: {key, item}. */
  last = null;
  /** Why the last request failed, until one succeeds. */
  trouble = null;

  #issued = [];
  // Kept in the browser too, so that closing the page in an outage loses nothing.
  #outbox = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]");
  #stale = true;
  #sending = false;

  constructor({ onChange, onRefusal }) {
    Object.assign(this, { onChange, onRefusal });
  }

  get unsaved() {
    return this.#outbox.length;
  }

  /** The items that the server has issued, as they will stand once the outbox is empty. */
  get items() {
    let items = this.#issued;
    for (const { path, item } of this.#outbox) {
      items = items.filter(({ key }) => key !== item.key);
      if (path === "undo") items.unshift(item);
    }
    return items;
  }

  answer(item, content, seconds) {
    this.last = { key: randomKey(), item };
    this.seconds = [...this.seconds, seconds].slice(-PACE_SAMPLE);
    this.#queue({ path: "answer", item, body: { key: this.last.key, item: item.key, seconds, ...content } });
  }

  undo() {
    if (!this.last) return;
    const { key, item } = this.last;
    this.last = null;
    this.#queue({ path: "undo", item, body: { undo: key } });
  }

  /** Ask the server where the rater stands, as they may have answered elsewhere. */
  refresh() {
    this.#stale = true;
    this.#send();
  }

  #queue(action) {
    this.#outbox.push(action);
    this.onChange();
    this.#send();
    this.#remember();
  }

  #remember() {
    if (this.unsaved) localStorage.setItem(STORAGE_KEY, JSON.stringify(this.#outbox));
    else localStorage.removeItem(STORAGE_KEY);
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.phase !== "shut" && (this.unsaved || this.#stale)) {
      this.trouble = await this.#exchange(this.#outbox[0]).catch(() => "No connection.");
      this.onChange();
      if (this.trouble || this.phase === "draft") await beforeRetry();
    }
    this.#sending = false;
  }

  /** Send one action or, without one, ask what comes next. Returns the trouble, if any. */
  async #exchange(action) {
    const response = await post(action?.path ?? "next", JSON.stringify(action?.body ?? {}));
    if (response.status === 403) {
      this.phase = "shut";
      return null;
    }
    if (response.status === 500) return "The server could not save.";
    const { phase, items, refusal, asked, seconds, last } = await response.json();
    if (!items) throw new Error("Something other than the study replied.");
    this.phase = phase;
    this.#issued = items;
    if (action) {
      this.#outbox.shift();
      this.#remember();
    } else {
      this.asked = asked;
      this.#stale = phase === "draft";
      if (!this.unsaved) Object.assign(this, { seconds, last });
    }
    if (refusal) {
      this.#stale = true;
      this.onRefusal(refusal);
    }
    return null;
  }
}

// A rater's place in the study. Answers take effect here at once, wait in the outbox, and are sent
// in order until the server has stored or refused each.

import { post, refusalIn, RETRY_MS } from "./http.js";
import * as outbox from "./outbox.js";

const PACE_SAMPLE = 30;
const UNDO_DEPTH = 10;
const ASK_AGAIN_MS = 5000;
// How long a new screen waits for a server that is already known to be out of reach.
const OUTAGE_WAIT_MS = 1000;
// Offline, the page cannot hear that a picture has been masked. After this long it shows no new one.
const TRUSTED_MS = 20_000;

export class Session {
  /** "draft", "open" or "closed", as the server last said. */
  phase = null;
  /** Changes when the organiser edits a picture, which voids all that are loaded. */
  edition = null;
  /** The numbers of this rater's screens of questions, how many rounds they have, and their latest viewing times. */
  asked = null;
  rounds = 1;
  seconds = [];
  /** When the next round begins, while the rater has to wait for it. */
  returns = null;
  /** The answers that can be undone, oldest first: {key, item}. */
  given = [];
  /** Why the last request failed, until one succeeds. */
  trouble = null;
  /** Once the server refuses the link, its heading and message. */
  shut = null;
  /** Why each answer or undoing that the server refused was not saved. */
  refusals = [];
  /** Set while a new screen must wait to hear whether its pictures still stand. */
  checking = false;

  #issued = [];
  #undone = new Map();
  #waiting = outbox.waiting();
  #stale = true;
  #patience;
  #heardAt = 0;
  #wake = () => {};

  constructor(onChange) {
    this.onChange = onChange;
  }

  get unsaved() {
    return this.#waiting.length;
  }

  /** The items that the server has issued, as they will stand once the outbox is empty. */
  get items() {
    let items = this.#issued;
    for (const { path, item } of this.#waiting) {
      items = items.filter(({ key }) => key !== item);
      if (path === "undo" && this.#undone.has(item)) items.unshift(this.#undone.get(item));
    }
    return items;
  }

  answer(item, content, seconds) {
    const key = crypto.randomUUID();
    this.given = [...this.given, { key, item }].slice(-UNDO_DEPTH);
    this.seconds = [...this.seconds, seconds].slice(-PACE_SAMPLE);
    this.#queue({ path: "answer", item: item.key, body: { key, item: item.key, seconds, ...content } });
  }

  undo() {
    if (!this.given.length || this.phase !== "open" || this.shut) return;
    const { key, item } = this.given.pop();
    this.#undone.set(item.key, item);
    this.#queue({ path: "undo", item: item.key, body: { undo: key } });
  }

  /** Ask the server where the rater stands. */
  refresh() {
    this.#stale = true;
    this.#wake();
  }

  /** Hold the next screen back until the server has been heard, or has failed to reply. */
  check() {
    this.checking = true;
    clearTimeout(this.#patience);
    if (this.trouble) this.#patience = setTimeout(() => this.#checked(), OUTAGE_WAIT_MS);
    this.#wake();
    this.onChange();
  }

  #checked() {
    clearTimeout(this.#patience);
    this.checking &&= Boolean(this.trouble) && Date.now() - this.#heardAt > TRUSTED_MS;
    this.onChange();
  }

  #queue(action) {
    outbox.add(action);
    this.#waiting = outbox.waiting();
    this.check();
  }

  async run() {
    while (!this.shut) {
      const goOn = await this.#exchange(outbox.waiting()[0]).catch(() => this.#fail("No connection."));
      this.#waiting = outbox.waiting();
      if (goOn && (this.unsaved || this.#stale)) {
        this.onChange();
        continue;
      }
      this.#checked();
      await this.#pause();
    }
  }

  #pause() {
    const soon = this.trouble || this.phase === "draft";
    return new Promise((resolve) => {
      this.#wake = resolve;
      if (this.unsaved || !document.hidden) setTimeout(resolve, soon ? RETRY_MS : ASK_AGAIN_MS);
    });
  }

  #fail(trouble) {
    this.trouble = trouble;
    return false;
  }

  /** Send one action or, without one, ask what comes next. Returns whether another may follow. */
  async #exchange(action) {
    this.#stale &&= Boolean(action);
    const response = await post(action?.path ?? "next", JSON.stringify(action?.body ?? {}));
    if (response.status === 403) {
      this.shut = await refusalIn(response);
      return this.#fail(null);
    }
    if (response.status === 500) return this.#fail("The server could not save.");
    const { phase, edition, items, refusal, asked, rounds, returns, seconds, given } = await response.json();
    if (!items) throw new Error("Something other than the study replied.");
    if (action && (refusal || edition !== this.edition)) this.#stale = true;
    Object.assign(this, { phase, edition, returns, trouble: null });
    [this.#issued, this.#heardAt] = [items, Date.now()];
    // Once a round has begun, the one before it is closed.
    if (items.length) this.given = this.given.filter(({ item }) => item.round >= items[0].round);
    if (!action) {
      Object.assign(this, { asked, rounds });
      if (!outbox.waiting().length) Object.assign(this, { seconds, given });
      return true;
    }
    // What a closed study refuses is kept, as the organiser may open it again.
    if (refusal && phase === "closed") return false;
    if (refusal) this.refusals.push(refusal);
    outbox.remove(action);
    return true;
  }
}

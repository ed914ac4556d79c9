// The viewers of the items to come, loaded ahead and let go once they are behind.

import { beforeRetry } from "./http.js";
import { Viewer } from "./viewer.js";

// Loading ahead gives way to drawing the item that has just come up.
const YIELD_MS = 60;

export class Preloads {
  #entries = new Map();
  #edition = null;
  // One item at a time, so that the next is never held up by those after it.
  #line = Promise.resolve();

  constructor({ onLoad, onFailure }) {
    Object.assign(this, { onLoad, onFailure });
  }

  /** The item's viewer, if it has loaded. */
  viewer(item) {
    return this.#entries.get(item?.key)?.viewer;
  }

  failing(item) {
    return Boolean(this.#entries.get(item?.key)?.failing);
  }

  /** What was loaded under another `edition` is dropped. */
  keep(items, edition) {
    const wanted = new Set(edition === this.#edition ? items.map(({ key }) => key) : []);
    this.#edition = edition;
    for (const [key, { viewer }] of this.#entries) {
      if (wanted.has(key)) continue;
      viewer?.release();
      this.#entries.delete(key);
    }
    const added = items.filter(({ key }) => !this.#entries.has(key));
    if (added.length && added[0] !== items[0]) this.#line = this.#line.then(() => new Promise((resolve) => setTimeout(resolve, YIELD_MS)));
    for (const item of added) {
      if (this.#entries.has(item.key)) continue;
      this.#entries.set(item.key, {});
      this.#enqueue(item, this.#entries.get(item.key));
    }
  }

  #enqueue(item, entry) {
    const isWanted = () => this.#entries.get(item.key) === entry;
    this.#line = this.#line.then(async () => {
      if (!isWanted()) return;
      entry.viewer = await Viewer.load(item.views).catch(() => null);
      entry.failing = !entry.viewer;
      if (entry.failing) {
        this.onFailure();
        beforeRetry().then(() => this.#enqueue(item, entry));
      } else if (isWanted()) this.onLoad();
      else entry.viewer.release();
    });
  }
}

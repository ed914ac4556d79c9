// The one rule for when an item has been seen, whatever key, mouse or finger then answers it.

// Nobody judges a picture in less time than this.
const GLANCE_MS = 250;
// The second half of a double tap comes sooner than this after the first.
export const DOUBLE_TAP_MS = 350;

// When the last answer came, or the last click: Start and Undo bring up an item too.
let actedAt = -Infinity;
addEventListener("click", () => (actedAt = performance.now()), true);

// A button that kept the focus after a click would be pressed again by a Space meant to scroll.
addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur());

/** Make one as the item goes on the stage. `onChange` hears when `state` changes. */
export class Look {
  #paintedAt = null;
  #readyAt = Infinity;

  constructor(lockSeconds, onChange) {
    const tell = () => {
      if (this.state !== "ready") setTimeout(tell, this.#readyAt - performance.now() + 1);
      onChange();
    };
    // A task queued during a frame runs once that frame is painted. Hidden tabs have no frames.
    requestAnimationFrame(() =>
      setTimeout(() => {
        this.#paintedAt = performance.now();
        this.#readyAt = Math.max(this.#paintedAt + Math.max(1000 * lockSeconds, GLANCE_MS), actedAt + DOUBLE_TAP_MS);
        tell();
      }),
    );
  }

  get state() {
    return this.#paintedAt === null ? "loading" : performance.now() < this.#readyAt ? "locked" : "ready";
  }

  /** End the look with an answer, and return for how many seconds the item was seen. */
  end() {
    actedAt = performance.now();
    return Math.ceil(actedAt - this.#paintedAt) / 1000;
  }
}

/** Keep the second half of a double tap from a button that has just appeared, or just been used. */
export const shield = (element) => element.animate({ pointerEvents: ["none", "none"] }, DOUBLE_TAP_MS);

// The questions of one screen. A lone choice is sent at once; anything more is filled in and sent with Next.

import { make } from "./dom.js";
import { ChoiceField, NumberField } from "./fields.js";
import { written } from "./writing.js";

export class Answering {
  #active = 0;
  #parts = [];

  /** `send(values)` is called with an answer to every question. */
  constructor(questions, edition, send) {
    this.send = send;
    this.isForm = questions.length > 1 || questions[0].kind === "number";
    const onAnswer = (place) => (this.isForm ? this.#goTo(place + 1) : send(this.values));
    this.fields = questions.map((each, place) => (each.kind === "number" ? new NumberField(each) : new ChoiceField(each, edition, () => onAnswer(place), this.isForm)));
    this.elements = [this.fields[0].element];
    if (!this.isForm) return;
    this.#parts = this.fields.map(({ element }, place) => {
      const part = make("fieldset", { tabIndex: -1 }, questions.length > 1 && written("legend", questions[place].prompt), element);
      part.addEventListener("focusin", () => this.#activate(place));
      part.onpointerdown = () => this.#activate(place);
      return part;
    });
    this.next = make("button", { id: "next", className: "primary", onclick: () => this.#finish() }, "Next ", make("kbd", {}, "Enter"));
    this.elements = [make("div", { className: "questions" }, ...this.#parts), this.next];
  }

  get values() {
    return this.fields.map(({ value }) => value);
  }

  /** The field that keys go to, if any is left. */
  get field() {
    return this.fields[this.#active];
  }

  /** What a tap on a picture is for: the question in hand, or else the first that is measured. */
  get measuring() {
    return this.field?.measuring ?? this.fields.find(({ measuring }) => measuring)?.measuring;
  }

  /** The buttons that send an answer. */
  get senders() {
    return this.isForm ? [this.next] : this.fields[0].element.children;
  }

  /** Whether this key is that of a choice in any of the questions. */
  takes(name) {
    return this.fields.some((field) => field.takes(name));
  }

  reset(viewer) {
    for (const field of this.fields) field.reset(viewer);
    if (this.isForm && viewer) this.#goTo(0);
  }

  #activate(place) {
    this.#active = place;
    this.#parts.forEach((part, at) => part.classList.toggle("active", at === place));
    this.fields.forEach(({ measuring }) => measuring && (measuring.active = measuring === this.measuring));
  }

  #goTo(place) {
    this.#activate(place);
    const { input } = this.field ?? {};
    if (!this.field) return document.activeElement.blur();
    (input && !input.readOnly ? input : this.#parts[place]).focus({ preventScroll: true });
    this.#parts[place].scrollIntoView({ block: "nearest" });
  }

  /** Send the answers, or go to the first that is lacking. */
  #finish() {
    const lacking = this.values.indexOf("");
    if (lacking < 0) return this.send(this.values);
    if (lacking === this.#active || this.fields.slice(0, this.#active).some(({ value }) => !value)) {
      this.#parts[lacking].animate({ background: ["#ffd47955", "transparent"] }, 900);
    }
    this.#goTo(lacking);
  }

  actionFor(name, event) {
    const own = this.field?.actionFor(name, event);
    if (own || !this.isForm) return own;
    if (name === "enter" && event.target.tagName !== "BUTTON") return () => event.repeat || this.#finish();
    // While anything is filled in, going back must not throw it away.
    if (name === "backspace" && (this.#active || this.values.some(Boolean))) return () => event.repeat || this.#goTo(Math.max(this.#active - 1, 0));
    return null;
  }
}

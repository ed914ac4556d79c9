// One question on the rater's screen. A field has an `element`, a `value` and the actions of its keys.

import { choiceButton, choicesOf, offer } from "./choices.js";
import { make } from "./dom.js";
import { shield } from "./look.js";
import { Measuring } from "./measuring.js";

export class ChoiceField {
  value = "";
  #offered = [];
  #group;

  /** `onAnswer` hears of each choice. With `isPatient`, it stays marked until the screen is sent. */
  constructor(question, edition, onAnswer, isPatient) {
    Object.assign(this, { choices: choicesOf(question, edition), onAnswer, isPatient });
    this.element = make("div", { className: `options ${question.scale.length ? "scale" : "two"}` });
  }

  reset() {
    this.value = "";
    if (this.#group !== null) this.#open(null);
    this.#mark();
  }

  #open(group) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#group = group;
    this.#offered = offer(this.choices, group);
    const buttons = this.#offered.map((choice, _, all) => Object.assign(choiceButton(choice, _, all), { onclick: () => this.#choose(choice) }));
    const back = group && make("button", { className: "back", onclick: () => this.#open(null) }, "‹ Back ", make("kbd", {}, "Esc"));
    this.element.replaceChildren(...buttons, ...(back ? [back] : []));
    if (hadFocus) buttons[0].focus();
    this.#mark();
  }

  #choose({ value, opens }) {
    if (opens) {
      this.#open(opens);
      return shield(this.element);
    }
    this.value = value;
    this.#mark();
    this.onAnswer();
  }

  #mark() {
    const group = this.choices.find(({ value }) => value === this.value)?.group;
    if (!this.isPatient) return;
    this.#offered.forEach(({ value, opens }, place) => (this.element.children[place].ariaPressed = String(opens ? opens === group : value === this.value)));
  }

  takes(name) {
    return this.#offered.find(({ keys }) => keys.includes(name));
  }

  actionFor(name, { repeat }) {
    if (this.#group && (name === "escape" || name === "backspace")) return () => repeat || this.#open(null);
    const choice = this.takes(name);
    return choice && (() => repeat || this.#choose(choice));
  }
}

export class NumberField {
  choices = [];
  measuring = null;

  constructor(question) {
    this.question = question;
    this.input = make("input", { className: "number", autocomplete: "off", readOnly: Boolean(question.measure), ariaLabel: question.prompt });
    // A tablet's keys for decimals have no minus.
    this.input.inputMode = question.measure ? "none" : question.range?.[0] >= 0 ? "decimal" : "text";
    this.input.oninput = () => this.#tell();
    this.hint = make("small", { role: "status" });
    const again = question.measure && make("button", { onclick: () => this.measuring?.clear() }, "Clear ", make("kbd", {}, "Del"));
    this.element = make("div", { className: "typed" }, this.input, make("bdi", {}, question.unit), again, this.hint);
  }

  reset(viewer) {
    this.measuring?.remove();
    this.measuring = this.question.measure && viewer ? new Measuring(this.question, viewer, () => this.#tell()) : null;
    this.input.value = "";
    this.#tell();
  }

  get #typed() {
    return this.input.value.normalize("NFKC").trim().replace("−", "-");
  }

  /** Why what is there cannot be the answer, if it cannot. */
  get fault() {
    const { range, unit } = this.question;
    if (!this.#typed) return "";
    if (/^-?[1-9]\d{0,2},\d{3}$/.test(this.#typed)) return "Write it without a comma: with a point for decimals, and nothing for thousands.";
    if (!/^-?(\d{1,12}[.,]?|\d{0,12}[.,]\d{1,6})$/.test(this.#typed)) return "Write only a number.";
    const number = Number(this.#typed.replace(",", "."));
    return range && (number < range[0] || number > range[1]) ? `It must be from ${range[0]} to ${range[1]} ${unit}`.trim() + "." : "";
  }

  get value() {
    return this.#typed && !this.fault ? String(Number(this.#typed.replace(",", "."))) : "";
  }

  #tell() {
    const { range } = this.question;
    if (this.measuring) this.input.value = this.measuring.value;
    this.input.ariaInvalid = String(Boolean(this.fault));
    this.hint.className = this.fault ? "warning" : "";
    this.hint.textContent = this.fault || this.measuring?.hint || (range ? `From ${range[0]} to ${range[1]}` : "");
  }

  takes() {
    return false;
  }

  actionFor(name, event) {
    if (this.measuring) return this.measuring.actionFor(name, event);
    // Typing goes to the box even after a click on the picture.
    if (/^\d$/.test(name)) this.input.focus();
    return null;
  }
}

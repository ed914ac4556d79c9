// One or two cases side by side, each with one or more views. Needs viewer.css.
// A view is as `describe_view` in web/pictures.py gives it: a text, a picture or a stack.

import { make } from "./dom.js";
import { PicturePane, TextPane } from "./panes.js";
import { StackPane } from "./stack.js";
import { written } from "./writing.js";

const shapeOf = ({ image }) => image.naturalWidth / image.naturalHeight;

export class Viewer {
  /** Resolves once every picture is decoded, so that showing `element` takes one frame. */
  static async load(views) {
    const sides = views.some(({ place }) => place) ? ["Left picture", "Right picture"] : ["Picture"];
    const load = (view) => (view.url ? (view.slices > 1 ? StackPane : PicturePane).load(view, sides[view.place]) : new TextPane(view));
    return new Viewer(await Promise.all(views.map(load)));
  }

  #active;
  #enlarged = false;
  #sizes = new ResizeObserver(() => this.#arrange());

  constructor(panes) {
    this.panes = panes;
    this.pictures = panes.filter((pane) => pane instanceof PicturePane);
    this.stacks = panes.filter((pane) => pane instanceof StackPane);
    const cases = [0, 1].map((place) => panes.filter(({ view }) => view.place === place)).filter((own) => own.length);
    this.element = make("div", { className: "viewer" }, ...cases.map((own) => this.#build(own)));
    this.active = this.stacks[0] ?? this.pictures[0];
    for (const pane of this.pictures) pane.element.style.setProperty("--widest", Math.max(...this.fellows(pane).map(shapeOf)));
  }

  /** The picture that keys act on: the last that was pointed at or given the focus. */
  get active() {
    return this.#active;
  }

  set active(pane) {
    this.#active = pane;
    for (const each of this.pictures) each.element.classList.toggle("active", each.order === pane.order);
  }

  /** A case's pictures fill a grid, under any texts that go with them. */
  #build(panes) {
    const pictures = panes.filter((pane) => pane instanceof PicturePane);
    pictures.forEach((pane, order) => {
      pane.order = order;
      if (pictures.length === 1) return;
      const enlarge = make("button", { className: "enlarge", tabIndex: -1, ariaLabel: "Enlarge this view, or show all", onclick: () => this.#enlarge(pane, !this.#enlarged) }, "⤢");
      pane.element.append(written("span", pane.view.name, { className: "name" }), enlarge);
      Object.assign(pane.element, { tabIndex: 0, role: "group", ariaLabel: pane.view.name || `View ${order + 1}` });
    });
    for (const pane of pictures) pane.element.onpointerenter = pane.element.onfocus = () => (this.active = pane);
    const notes = pictures.length ? panes.filter((pane) => !pictures.includes(pane)) : [];
    const grid = make("div", { className: "views" }, ...(pictures.length ? pictures : panes).map(({ element }) => element));
    return make("div", { className: "case" }, ...notes.map(({ element }) => element), grid);
  }

  /** Choose the number of columns that makes the pictures largest. */
  #arrange() {
    const shape = Math.max(...this.pictures.map(shapeOf), 0) || 1;
    for (const grid of this.element.querySelectorAll(".views")) {
      const count = grid.querySelectorAll(":scope > :not([hidden])").length;
      const size = (columns) => Math.min(grid.clientWidth / columns / shape, grid.clientHeight / Math.ceil(count / columns));
      const choices = Array.from({ length: count }, (_, less) => less + 1);
      grid.style.setProperty("--columns", choices.sort((a, b) => size(b) - size(a))[0] ?? 1);
    }
    for (const pane of this.pictures) pane.panBy(0, 0);
  }

  /** The same view of both cases. They zoom together, so that they stay alike in size. */
  fellows(pane = this.active) {
    return this.pictures.filter(({ order }) => order === pane.order);
  }

  #enlarge(pane, enlarged) {
    [this.active, this.#enlarged] = [pane, enlarged];
    for (const each of this.pictures) each.element.hidden = enlarged && each.order !== pane.order;
    this.#arrange();
  }

  /** Each view alone in turn, and then all of them. */
  nextView() {
    const next = this.pictures.find(({ order }) => order === (this.#enlarged ? this.active.order + 1 : 0));
    if (this.pictures.some(({ order }) => order)) this.#enlarge(next ?? this.stacks[0] ?? this.pictures[0], Boolean(next));
  }

  /** Call it once `element` is on the screen, and `leave` when it goes: only then are stacks held. */
  enter() {
    this.#sizes.observe(this.element);
    for (const pane of this.stacks) pane.enter();
  }

  leave() {
    this.#sizes.disconnect();
    for (const pane of this.stacks) pane.leave();
  }

  zoomBy(factor, aboutX = 0, aboutY = 0, pane = this.active) {
    for (const each of this.fellows(pane)) each.zoomBy(factor, aboutX, aboutY);
  }

  panBy(right, down) {
    for (const pane of this.panes) if (pane instanceof TextPane || this.fellows().includes(pane)) pane.panBy(right, down);
  }

  /** The stacks that keys scroll: the active view's or, if that is none, the first in sight. */
  get #scrolled() {
    const inSight = this.stacks.filter(({ element }) => !element.hidden);
    const first = inSight.includes(this.active) ? this.active : inSight[0];
    return inSight.filter(({ order }) => order === first.order);
  }

  /** Move by this many slices if there is a stack. Returns whether there is. */
  scrollSlices(slices) {
    for (const pane of this.#scrolled) pane.scrollBy(slices);
    return this.#scrolled.length > 0;
  }

  scrollPages(pages) {
    for (const { element } of this.panes) element.scrollTop += 0.9 * pages * element.clientHeight;
  }

  nextWindow() {
    for (const pane of this.#scrolled) pane.nextWindow();
  }

  windowBy(brighter, harder) {
    for (const pane of this.fellows()) pane.windowBy(brighter, harder);
  }

  reset() {
    for (const pane of this.pictures) pane.reset();
    if (this.#enlarged) this.#enlarge(this.active, false);
  }

  release() {
    this.leave();
    for (const pane of this.pictures) pane.release();
  }
}

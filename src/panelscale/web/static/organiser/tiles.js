// One view of a case on the contact sheet.

import { make } from "../dom.js";
import { written } from "../writing.js";

const LONGEST_TEXT = 400;

// The picture's name changes with every edit, so the browser cannot show it as it was.
export const pictureUrl = (each, form) => `pictures/${each.id}/${form}?${each.picture}`;

const part = (tag, className, textContent = "") => make(tag, { className, textContent });

export function tile(each, form) {
  const face = each.picture
    ? Object.assign(new Image(), { className: "face", alt: "", draggable: false, src: pictureUrl(each, form) })
    : written("p", each.text.slice(0, LONGEST_TEXT), { className: "face" });
  const badges = part("span", "badges");
  if (each.excluded) badges.append(part("span", "badge bad", "excluded"));
  else badges.append(each.checked ? part("span", "badge good", "checked") : part("span", "badge warn", "to check"));
  if (each.side) badges.append(" ", part("span", "badge", each.mirrored ? `${each.side}, mirrored` : each.side));
  const labels = [each.name, each.slices > 1 && `${each.slices.toLocaleString()} slices`, ...each.conditions.map((name) => `only ${name}`)];
  for (const label of labels.filter(Boolean)) badges.append(" ", part("span", "badge", label));
  const element = Object.assign(part("div", each.excluded ? "tile excluded" : "tile"), { role: "option", title: each.file });
  element.append(face, part("span", "code", each.code), " ", part("small", "file", each.file), " ", badges);
  element.append(...each.marks.map((mark) => part("small", "mark", `On import: ${mark}.`)));
  return element;
}

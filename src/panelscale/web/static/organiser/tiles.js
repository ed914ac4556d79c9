// One case on the contact sheet.

const LONGEST_TEXT = 400;

// The picture's name changes with every edit, so the browser cannot show it as it was.
export const pictureUrl = (each, form) => `pictures/${each.id}/${form}?${each.picture}`;

const make = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });

export function tile(each, form) {
  const face = each.picture
    ? Object.assign(new Image(), { className: "face", alt: "", draggable: false, src: pictureUrl(each, form) })
    : make("p", "face", each.text.slice(0, LONGEST_TEXT));
  const badges = make("span", "badges");
  if (each.excluded) badges.append(make("span", "badge bad", "excluded"));
  else badges.append(each.checked ? make("span", "badge good", "checked") : make("span", "badge warn", "to check"));
  if (each.side) badges.append(" ", make("span", "badge", each.mirrored ? `${each.side}, mirrored` : each.side));
  const element = Object.assign(make("div", each.excluded ? "tile excluded" : "tile"), { role: "option", title: each.file });
  element.append(face, make("span", "code", each.code), " ", make("small", "file", each.file), " ", badges);
  return element;
}

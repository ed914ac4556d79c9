// Which key was pressed, on any keyboard.

const SIGNS = { BracketLeft: "[", BracketRight: "]", Comma: ",", Period: "." };

/** What `actionFor(name)` gives for the character typed, or else for the key in its place on a Latin keyboard. */
export function findAction({ key, code, shiftKey }, actionFor) {
  const typed = key.toLowerCase();
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase() ?? SIGNS[code];
  // A Latin letter or digit means itself wherever it lies, and so does a sign typed with Shift.
  const meant = /^[a-z0-9]/.test(typed) || (shiftKey && typed < "\x80");
  return actionFor(typed) || (!meant && place && actionFor(place));
}

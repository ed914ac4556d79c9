// How long the rest of a question will take.

const FIRST_GUESS_SECONDS = 3;

export function timeLeft({ position, planned, lock }, seconds) {
  // The median, so that one coffee break changes nothing.
  const typical = seconds.length >= 3 ? [...seconds].sort((a, b) => a - b)[seconds.length >> 1] : FIRST_GUESS_SECONDS;
  const minutes = Math.round(((planned - position) * Math.max(typical, lock)) / 60);
  if (minutes < 1) return "Under a minute left";
  if (minutes < 60) return `About ${minutes} min left`;
  const rounded = 5 * Math.round(minutes / 5);
  return `About ${Math.floor(rounded / 60)} h ${rounded % 60} min left`;
}

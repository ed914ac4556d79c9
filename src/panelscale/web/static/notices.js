// What the rater is told of the state of their work.

const answers = (count) => (count === 1 ? "1 answer" : `${count} answers`);
const were = (count) => `${answers(count)} ${count === 1 ? "was" : "were"}`;

/** The heading and the message for when there is nothing to judge. */
export function ending({ shut, phase, asked, unsaved, returns }) {
  if (shut) {
    const kept = ` ${were(unsaved)} not saved yet. Open a working link of yours in this browser, and what is waiting will be sent.`;
    return [shut[0], shut[1] + (unsaved ? kept : "")];
  }
  if (phase === "draft") return ["The study has not opened yet", "This page will go on by itself when it does."];
  if (phase === "closed") {
    const lost = `${were(unsaved)} not saved, as the study closed first. Please tell the organiser. If they open it again, open your link in this browser, and what is waiting will be sent.`;
    return ["The study has closed", unsaved ? lost : "Thank you for taking part."];
  }
  if (returns) {
    const minute = new Date(60_000 * Math.ceil(Date.parse(returns) / 60_000));
    const when = minute.toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short" });
    return ["This round is done. Thank you!", `Your answers are saved. The next round begins on ${when}. Please open your link again then.`];
  }
  if (asked?.length === 0) return ["There are no questions for you yet", "Please tell the organiser, who may have to put you in a group."];
  return ["All done. Thank you!", "Your answers are saved. You can close this page."];
}

export function notice({ trouble, unsaved, refusals }, pictureIsBroken) {
  const waiting = unsaved ? ` ${answers(unsaved)} ${unsaved === 1 ? "is" : "are"} not saved yet.` : "";
  return [
    trouble && `${trouble}${waiting} Trying again…`,
    pictureIsBroken && "The picture did not load. Trying again… To go on without it, choose Cannot assess.",
    refusals.length && `${were(refusals.length)} not saved. ${[...new Set(refusals)].join(" ")}`,
  ].filter(Boolean).join(" ");
}

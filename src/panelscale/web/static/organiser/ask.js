// What the organiser's scripts share.

import { token } from "../http.js";

export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

const TROUBLES = {
  403: "Please open your organiser's link again.",
  413: "A file is larger than the server in front of the study allows. Ask your IT department.",
  500: "The server could not save this. Its disk may be full.",
};

/** Post `body` and return the reply, or throw an Error whose message is for the organiser. */
export function ask(url, body, { name, signal, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    // Not fetch, which cannot tell how much of a large file has been sent.
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    const stop = () => request.abort();
    signal?.addEventListener("abort", stop);
    request.open("POST", url);
    request.setRequestHeader("X-CSRFToken", token);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    if (name) request.setRequestHeader("X-File-Name", encodeURIComponent(name));
    request.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
    request.onloadend = () => {
      signal?.removeEventListener("abort", stop);
      const { status, response } = request;
      if (status === 200 && response) return resolve(response);
      const fault = status ? `The server failed (error ${status}).` : "There is no connection to the study.";
      reject(Object.assign(new Error(response?.problem ?? TROUBLES[status] ?? fault), { reply: response }));
    };
    request.send(body);
  });
}

export const warnOnLeaving = (isBusy) => addEventListener("beforeunload", (event) => isBusy() && event.preventDefault());

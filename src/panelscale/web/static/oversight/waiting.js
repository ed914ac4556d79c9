// The server replies 202 while it works in the background. Show the page anew once it has done.

import { beforeRetry } from "../http.js";

const isWorking = () => fetch(location.href, { method: "HEAD" }).then(({ status }) => status === 202, () => true);
const isInUse = () => document.querySelector("details[open]");

do await beforeRetry();
while (document.hidden || isInUse() || (await isWorking()) || isInUse());
location.reload();

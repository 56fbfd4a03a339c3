// The progress bar, which appears while a request is slow.

const DISPLAY_DELAY_MS = 300;
const TIMER_TOLERANCE_MS = 10;
const POLL_INTERVAL_MS = 1000;

const pendingRequests = new Set();
let serverMessage = "";

/** Await `sendRequest()`, and show the progress bar if it takes over `DISPLAY_DELAY_MS`. */
export async function trackProgress(sendRequest) {
  const request = { startTime: performance.now() };
  pendingRequests.add(request);
  setTimeout(updateProgressBar, DISPLAY_DELAY_MS);
  try {
    return await sendRequest();
  } finally {
    pendingRequests.delete(request);
    updateProgressBar();
  }
}

async function updateProgressBar() {
  const bar = document.querySelector("#progress");
  const startTimes = [...pendingRequests].map((request) => request.startTime);
  const elapsedMs = performance.now() - Math.min(...startTimes); // -Infinity if none is pending.
  bar.hidden = elapsedMs < DISPLAY_DELAY_MS - TIMER_TOLERANCE_MS;
  if (bar.hidden) {
    serverMessage = "";
    return;
  }
  const elapsedSeconds = Math.round(elapsedMs / 1000);
  bar.lastElementChild.textContent = `Working, ${elapsedSeconds} s. ${serverMessage}`;
  serverMessage = (await fetchServerMessage()) || serverMessage;
}

async function fetchServerMessage() {
  try {
    const response = await fetch("api/progress");
    return await response.json();
  } catch {
    return ""; // The pending request reports a lost connection.
  }
}

setInterval(updateProgressBar, POLL_INTERVAL_MS);

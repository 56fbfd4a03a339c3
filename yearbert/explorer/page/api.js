// Requests to the server, and the buttons that download its files.

import { createCaption, createElement, createErrorMessage } from "./dom.js";
import { trackProgress } from "./progress.js";
import { buildQueryString } from "./router.js";

const DOWNLOAD_FORMATS = ["png", "svg", "pdf", "csv"];
const OBJECT_URL_LIFETIME_MS = 60_000;

/** Return an endpoint's JSON, or a Blob for an attachment. Throws the server's error message. */
export async function fetchApi(endpoint, parameters = {}) {
  const response = await fetch(`api/${endpoint}?${buildQueryString(parameters)}`);
  if (!response.ok) throw new Error(`The server could not answer (status ${response.status}).`);
  if (response.headers.has("content-disposition")) return response.blob();
  const body = await response.json();
  if (body.error) throw new Error(body.error);
  return body;
}

/** Fetch a result and pass it to `renderResult`. Its notes, or an error, go in `container`. */
export async function loadResult(container, endpoint, parameters, renderResult) {
  try {
    const result = await trackProgress(() => fetchApi(endpoint, parameters));
    if (!container.isConnected) return; // The user has navigated away.
    await renderResult(result);
    container.append(...(result.notes ?? []).map(createCaption));
  } catch (error) {
    container.append(createErrorMessage(error.message));
  }
}

export function createDownloadButton(label, fileName, parameters) {
  const button = createElement("button", { type: "button" }, label);
  button.onclick = () =>
    loadResult(button.parentElement, fileName, parameters, (blob) => saveBlob(blob, fileName));
  return button;
}

/** Create a download button for each format of a query's result. */
export function createDownloadRow(queryName, parameters) {
  const buttons = DOWNLOAD_FORMATS.map((format) =>
    createDownloadButton(format.toUpperCase(), `${queryName}.${format}`, parameters),
  );
  return createElement("p", { className: "row muted" }, "Download", buttons);
}

function saveBlob(blob, fileName) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

// The URL's query string holds all of the page's state, so that every view can be bookmarked.

import { createElement } from "./dom.js";

/** Override the parameters of `baseQuery`. An array repeats a parameter, and null removes it. */
export function buildQueryString(parameters, baseQuery = "") {
  const searchParams = new URLSearchParams(baseQuery);
  for (const [name, value] of Object.entries(parameters)) {
    searchParams.delete(name);
    for (const item of [value ?? []].flat()) searchParams.append(name, item);
  }
  return searchParams.toString();
}

export function getState() {
  return new URLSearchParams(location.search);
}

/** Update the URL, without a history entry and without rendering. */
export function replaceState(changes) {
  history.replaceState(null, "", buildUrl(changes));
}

/** Update the URL with a history entry, and render the page. */
export function navigateTo(changes) {
  history.pushState(null, "", buildUrl(changes));
  dispatchEvent(new PopStateEvent("popstate"));
}

export function createLink(text, changes) {
  const link = createElement("a", { href: buildUrl(changes) }, text);
  link.onclick = (event) => {
    const opensNewTab = event.ctrlKey || event.metaKey;
    if (opensNewTab) return;
    event.preventDefault();
    navigateTo(changes);
  };
  return link;
}

function buildUrl(changes) {
  return `?${buildQueryString(changes, location.search)}`;
}

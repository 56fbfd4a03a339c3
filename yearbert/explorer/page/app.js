// The entry point: the search form, the navigation bar and the deck, around the current view.

import { createDownloadButton, fetchApi } from "./api.js";
import { purgeCharts } from "./charts.js";
import { createElement, createErrorMessage } from "./dom.js";
import { createLink, getState, navigateTo, replaceState } from "./router.js";
import { DEFAULT_VIEW, VIEWS } from "./views/index.js";

// The parameters that belong to one view, and are cleared on leaving it.
const VIEW_STATE_RESET = { years: null, method: null, box: null };

const termInput = document.querySelector("#term");
const navigationBar = document.querySelector("nav");
const mainElement = document.querySelector("main");

function renderPage(study) {
  const term = getState().get("term");
  const requestedView = getState().get("view");
  const viewName = Object.hasOwn(VIEWS, requestedView) ? requestedView : DEFAULT_VIEW;
  const view = VIEWS[viewName];
  const focusSelector = getFocusSelector();

  termInput.value = term ?? "";
  document.title = [term, view.label, study.name].filter(Boolean).join(" · ");
  renderNavigation(viewName);
  purgeCharts();
  const container = createElement("div");
  mainElement.replaceChildren(container);
  if (term || !view.needsTerm) {
    view.render(container, { term, study });
  } else {
    const hint = "Type a word or a phrase, or start from the biggest changes.";
    container.append(createElement("p", {}, hint));
  }
  renderDeck();
  if (focusSelector) document.querySelector(focusSelector)?.focus();
}

/** Identify the focused element, so that its replacement can take the focus after rendering. */
function getFocusSelector() {
  const element = document.activeElement;
  if (element.closest("nav")) return "nav [aria-current]";
  return element.id ? `#${element.id}` : null;
}

function renderNavigation(currentViewName) {
  const links = Object.entries(VIEWS).map(([name, view]) => {
    const link = createLink(view.label, { ...VIEW_STATE_RESET, view: name });
    link.ariaCurrent = name === currentViewName ? "page" : null;
    return link;
  });
  navigationBar.replaceChildren(...links);
}

function getDeckTerms() {
  return getState().getAll("pick");
}

function setDeckTerms(terms) {
  replaceState({ pick: [...new Set(terms)] });
  renderDeck();
}

function renderDeck() {
  const deck = document.querySelector("#deck");
  const terms = getDeckTerms();
  deck.replaceChildren();
  if (!terms.length) return;
  const removeButtons = terms.map((term) => {
    const button = createElement("button", { ariaLabel: `Remove ${term}` }, `${term} ×`);
    button.onclick = () => setDeckTerms(terms.filter((otherTerm) => otherTerm !== term));
    return button;
  });
  const downloadButton = createDownloadButton("Download slides", "deck.pptx", { term: terms });
  deck.append(createElement("span", { className: "row" }, "Deck:", removeButtons, downloadButton));
}

function addTermToDeck() {
  if (termInput.reportValidity()) setDeckTerms([...getDeckTerms(), termInput.value.trim()]);
}

function submitSearch(event) {
  event.preventDefault();
  const term = termInput.value.trim();
  if (VIEWS[getState().get("view")]?.needsTerm) {
    navigateTo({ term, years: null });
  } else {
    navigateTo({ term, ...VIEW_STATE_RESET, view: DEFAULT_VIEW });
  }
}

/** Suggest completions of the last word in the search box. */
async function updateSuggestions() {
  const text = termInput.value;
  const precedingWords = text.slice(0, text.lastIndexOf(" ") + 1);
  const prefix = text.slice(precedingWords.length);
  // Suggestions are optional. The query that follows reports any error.
  const words = await fetchApi("suggestions", { start: prefix }).catch(() => []);
  const isOutdated = text !== termInput.value;
  if (isOutdated) return;
  const options = words.map((word) => createElement("option", { value: precedingWords + word }));
  document.querySelector("#suggestions").replaceChildren(...options);
}

async function fetchStudy() {
  const { name, years, words, methods, usual } = await fetchApi("study");
  return { name, years, wordCount: words, methodTitles: methods, defaultMethods: usual };
}

function startApp(study) {
  const wordCount = study.wordCount.toLocaleString();
  const summary = `${study.name}, ${study.years.join("–")}: ${wordCount} words`;
  document.querySelector("#corpus").textContent = summary;
  document.querySelector("#search").onsubmit = submitSearch;
  document.querySelector("#add-to-deck").onclick = addTermToDeck;
  termInput.oninput = updateSuggestions;
  addEventListener("popstate", () => renderPage(study));
  renderPage(study);
}

await fetchStudy().then(startApp, (error) => mainElement.append(createErrorMessage(error.message)));

// Table helpers, formatters and components that several views use.

import { createElement } from "../dom.js";
import { createLink, getState, navigateTo } from "../router.js";

const MIN_DISPLAYED_P_VALUE = 0.001;

export function getColumn(rows, columnName) {
  return rows.map((row) => row[columnName]);
}

/** Return an array of rows for each value of a column, in order of first appearance. */
export function groupRows(rows, columnName) {
  return [...Map.groupBy(rows, (row) => row[columnName]).values()];
}

export function formatPeriod({ first_year: firstYear, last_year: lastYear }) {
  return firstYear === lastYear ? `${firstYear}` : `${firstYear}–${lastYear}`;
}

export function formatPValue(pValue) {
  if (pValue == null) return "untested";
  return pValue < MIN_DISPLAYED_P_VALUE ? `< ${MIN_DISPLAYED_P_VALUE}` : pValue.toPrecision(2);
}

export function createDriftLink(term) {
  return createLink(term, { view: "drift", term, years: null, method: null });
}

export function createMethodSelector(study, defaultMethod) {
  const options = Object.entries(study.methodTitles).map(([name, title]) =>
    createElement("option", { value: name }, title),
  );
  const select = createElement("select", { id: "method" }, options);
  select.value = getState().get("method") ?? defaultMethod;
  select.onchange = () => navigateTo({ method: select.value });
  return createElement("label", { className: "row" }, "Method", select);
}

/** Create a block quotation. The `segments` at odd indexes are highlighted. */
export function createQuotation(segments, attribution) {
  const children = segments.map((text, index) =>
    index % 2 ? createElement("mark", {}, text) : text,
  );
  const footer = createElement("div", { className: "muted" }, attribution);
  return createElement("blockquote", {}, children, footer);
}

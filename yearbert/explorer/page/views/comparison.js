// A term's drift by several methods, and the rank correlations between their curves.

import { createDownloadRow, loadResult } from "../api.js";
import { createElement, createForm, createTable } from "../dom.js";
import { getState, navigateTo } from "../router.js";
import { groupRows } from "./common.js";
import { renderDriftChart } from "./drift-chart.js";

const COUNT_BASED_METHODS = ["ppmi", "tagged-svd"];

export function renderComparisonView(container, { term, study }) {
  let methods = getState().getAll("method");
  if (!methods.length) methods = [...new Set([...study.defaultMethods, ...COUNT_BASED_METHODS])];
  const parameters = { term, method: methods };
  const panels = createElement("div", { className: "panels" });
  container.append(
    createElement("h2", {}, `“${term}” by each method`),
    createMethodForm(study, methods),
    panels,
  );
  loadResult(container, "drift", parameters, async ({ rows, agreement = [] }) => {
    await renderPanels(panels, groupRows(rows, "method"), study);
    container.append(
      createElement("h3", {}, "How far the curves agree (Spearman)"),
      createAgreementTable(agreement, methods, study),
      createDownloadRow("drift", parameters),
    );
  });
}

function createMethodForm(study, selectedMethods) {
  const checkboxes = Object.entries(study.methodTitles).map(([name, title]) => {
    const checkbox = createElement("input", {
      type: "checkbox",
      name: "method",
      value: name,
      checked: selectedMethods.includes(name),
    });
    return createElement("label", {}, checkbox, ` ${title}`);
  });
  const handleSubmit = (form) => navigateTo({ method: new FormData(form).getAll("method") });
  return createForm(handleSubmit, checkboxes, createElement("button", {}, "Compare"));
}

async function renderPanels(container, rowsByMethod, study) {
  // All panels are added first, so that each chart is drawn at its final width.
  const panels = rowsByMethod.map(() => container.appendChild(createElement("section")));
  const selectYears = (years) => navigateTo({ view: "drift", years, method: null });
  for (const [index, rows] of rowsByMethod.entries()) {
    await renderDriftChart(panels[index], rows, study.methodTitles[rows[0].method], selectYears);
  }
}

function createAgreementTable(agreement, methods, study) {
  const headers = ["", ...methods.map((name) => study.methodTitles[name])];
  const rows = agreement.map((row) => [
    study.methodTitles[row.method],
    ...methods.map((name) => row[name]?.toFixed(2) ?? ""),
  ]);
  return createTable(headers, rows);
}

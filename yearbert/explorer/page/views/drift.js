// A term's drift by each default method, above the passages of the selected years.

import { createDownloadRow, loadResult } from "../api.js";
import { createCaption, createElement, createForm } from "../dom.js";
import { getState, replaceState } from "../router.js";
import { createQuotation } from "./common.js";
import { renderDriftChart } from "./drift-chart.js";

export function renderDriftView(container, { term, study }) {
  const panels = createElement("div", { className: "panels" });
  const passagesSection = createElement("div");
  const yearsInput = createElement("input", {
    id: "years",
    placeholder: "All years, or 1890-1899",
  });

  function selectYears(text) {
    const years = text || null;
    replaceState({ years });
    yearsInput.value = years ?? "";
    renderPassages(passagesSection, { term, years });
  }

  container.append(
    createElement("h2", {}, `Drift of “${term}”`),
    panels,
    createCaption("Shaded: 95% of what shuffled dates give. Click a point for its passages."),
    createDownloadRow("drift", { term }),
    createForm(
      () => selectYears(yearsInput.value),
      createElement("label", { htmlFor: "years" }, "Passages from"),
      yearsInput,
      createElement("button", {}, "Read"),
    ),
    passagesSection,
  );
  // One request per method, so that a slow method does not delay the other's chart.
  for (const method of study.defaultMethods) {
    const panel = panels.appendChild(createElement("section"));
    loadResult(panel, "drift", { term, method }, ({ rows }) =>
      renderDriftChart(panel, rows, study.methodTitles[method], selectYears),
    );
  }
  selectYears(getState().get("years"));
}

function renderPassages(section, parameters) {
  // Replacing the container discards the response to any earlier request.
  const container = createElement("div", { id: "passages" });
  section.replaceChildren(container);
  loadResult(container, "passages", parameters, ({ rows, about: metadata }) => {
    const quotations = rows.map((row) => {
      const attribution = [row.date || row.year, row.source].filter(Boolean).join(", ");
      return createQuotation(row.marked, attribution);
    });
    container.append(
      createCaption(`Typical passages, of ${metadata.uses.toLocaleString()} uses`),
      ...quotations,
      createDownloadRow("passages", parameters),
    );
  });
}

// The words that changed most between the two halves of the corpus.

import { createDownloadRow, loadResult } from "../api.js";
import { createCaption, createElement, createTable } from "../dom.js";
import { getState } from "../router.js";
import { createDriftLink, createMethodSelector, formatPValue } from "./common.js";

export function renderChangesView(container, { study }) {
  const parameters = { method: getState().get("method") };
  container.append(
    createElement("h2", {}, "What changed most"),
    createMethodSelector(study, study.defaultMethods[0]),
  );
  loadResult(container, "changes", parameters, ({ rows, about: metadata }) => {
    const countHeaders = metadata.between.map((period) => `Uses, ${period}`);
    const headers = ["Word", "Score", "q", ...countHeaders, "Explained by source"];
    container.append(
      createCaption("Score: change beyond the control. Trust a q below 0.05."),
      createTable(headers, rows.map(formatRow)),
      createDownloadRow("changes", parameters),
    );
  });
}

function formatRow(row) {
  return [
    createDriftLink(row.term),
    row.score?.toFixed(3) ?? "",
    formatPValue(row.q),
    row.uses_before.toLocaleString(),
    row.uses_after.toLocaleString(),
    row.source ?? "",
  ];
}

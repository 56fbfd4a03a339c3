// A term's nearest neighbours, in a column per period.

import { createDownloadRow, loadResult } from "../api.js";
import { createCaption, createElement } from "../dom.js";
import { getState } from "../router.js";
import { createDriftLink, createMethodSelector, formatPeriod, groupRows } from "./common.js";

export function renderNeighboursView(container, { term, study }) {
  const parameters = { term, method: getState().get("method") };
  container.append(
    createElement("h2", {}, `Neighbours of “${term}”`),
    createMethodSelector(study, study.defaultMethods[0]),
  );
  loadResult(container, "neighbours", parameters, ({ rows }) => {
    const columns = groupRows(rows, "year").map(createPeriodColumn);
    container.append(
      createElement("div", { className: "columns" }, columns),
      createCaption("Bars: cosine similarity."),
      createDownloadRow("neighbours", parameters),
    );
  });
}

function createPeriodColumn(rows) {
  return createElement(
    "section",
    {},
    createElement("h3", {}, formatPeriod(rows[0])),
    createCaption(`${rows[0].uses.toLocaleString()} uses`),
    createElement("ol", {}, rows.map(createNeighbourItem)),
  );
}

function createNeighbourItem({ neighbour, similarity }) {
  const properties = { style: `--bar-width: ${100 * similarity}%`, title: similarity.toFixed(2) };
  return createElement("li", properties, createDriftLink(neighbour));
}

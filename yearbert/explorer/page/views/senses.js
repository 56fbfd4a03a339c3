// A term's senses as stacked bars by period, with an example of each.

import { createDownloadRow, loadResult } from "../api.js";
import { COLOURS, escapeLabel, renderChart } from "../charts.js";
import { createElement } from "../dom.js";
import { createQuotation, formatPeriod, getColumn, groupRows } from "./common.js";

export function renderSensesView(container, { term }) {
  container.append(createElement("h2", {}, `Senses of “${term}”`));
  loadResult(container, "senses", { term }, async ({ rows }) => {
    const rowsBySense = groupRows(rows, "sense");
    await renderChart(container, {
      description: `Shares of the senses of ${term}`,
      traces: rowsBySense.map(buildSenseTrace),
      layout: {
        barmode: "stack",
        xaxis: { type: "category", automargin: true },
        yaxis: { tickformat: ".0%", title: { text: "Share of uses" } },
      },
    });
    for (const [index, [sense]] of rowsBySense.entries()) {
      container.append(
        createElement("h3", { style: `color: ${COLOURS[index]}` }, sense.name),
        createQuotation(sense.marked, `${sense.example_year} ${sense.example_source}`),
      );
    }
    container.append(createDownloadRow("senses", { term }));
  });
}

function buildSenseTrace(rows) {
  return {
    type: "bar",
    name: escapeLabel(rows[0].name),
    x: rows.map(formatPeriod),
    y: getColumn(rows, "share"),
  };
}

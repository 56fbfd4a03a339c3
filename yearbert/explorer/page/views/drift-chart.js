// One method's drift curve, with its null band and its change point.

import { COLOURS, renderChart } from "../charts.js";
import { createCaption, createElement } from "../dom.js";
import { formatPValue, formatPeriod, getColumn } from "./common.js";

const NULL_BAND_COLOUR = "#0072b233";
const MAX_LARGE_MARKERS = 20;
const MIN_Y_RANGE = [0, 0.1]; // A narrower axis would magnify noise.

/** Plot the `rows` of one term and method. A click calls `selectYears` with the point's period. */
export async function renderDriftChart(container, rows, title, selectYears) {
  const [{ term, p: pValue, turn: changeYear }] = rows;
  const verdict = changeYear
    ? `Sharpest change about ${changeYear} (p ${formatPValue(pValue)}).`
    : `No change passes the control (p ${formatPValue(pValue)}).`;
  const hasCurve = rows.some((row) => row.distance != null);
  container.append(
    createElement("h3", {}, title),
    createCaption(hasCurve ? verdict : "Too few uses."),
  );
  const chart = await renderChart(container, {
    description: `${title}: drift of ${term}. ${verdict}`,
    traces: buildTraces(rows),
    layout: buildLayout(rows, changeYear),
  });
  chart.on("plotly_click", ({ points }) => {
    const [period] = points[0].customdata;
    selectYears(period);
  });
}

function buildTraces(rows) {
  const years = getColumn(rows, "year");
  const bandEdge = {
    x: years,
    mode: "lines",
    line: { width: 0 },
    hoverinfo: "skip",
    connectgaps: true,
  };
  return [
    { ...bandEdge, y: getColumn(rows, "low") },
    { ...bandEdge, y: getColumn(rows, "high"), fill: "tonexty", fillcolor: NULL_BAND_COLOUR },
    {
      x: years,
      y: getColumn(rows, "distance"),
      customdata: rows.map((row) => [formatPeriod(row), row.uses]),
      mode: "lines+markers",
      line: { color: COLOURS[0], width: 3 },
      marker: { size: rows.length > MAX_LARGE_MARKERS ? 6 : 12 },
      hovertemplate: "%{customdata[0]}: %{y:.2f}, from %{customdata[1]:,} uses<extra></extra>",
    },
  ];
}

function buildLayout(rows, changeYear) {
  const changePointLine = {
    type: "line",
    x0: changeYear,
    x1: changeYear,
    yref: "paper",
    y0: 0,
    y1: 1,
    line: { dash: "dot", color: COLOURS[0] },
  };
  return {
    hovermode: "x",
    shapes: changeYear ? [changePointLine] : [],
    xaxis: { range: [rows[0].first_year - 1, rows.at(-1).last_year + 1], showgrid: false },
    yaxis: {
      title: { text: "Cosine distance" },
      rangemode: "tozero",
      autorangeoptions: { include: [...MIN_Y_RANGE] },
    },
  };
}

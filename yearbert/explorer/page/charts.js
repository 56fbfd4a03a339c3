// Plotly charts in the page's style. `Plotly` is a global, which index.html loads.

import { createElement } from "./dom.js";

// The Okabe-Ito palette, as in the exported figures.
export const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"];

/** Escape corpus text for a label, since Plotly interprets some HTML tags. */
export function escapeLabel(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Append a chart to `container`, and return its element. `description` is for screen readers. */
export function renderChart(container, { description, traces, layout, config, isTall = false }) {
  const className = isTall ? "chart tall" : "chart";
  const element = createElement("div", { className, role: "img", ariaLabel: description });
  container.append(element);
  // Plotly mutates its layout, so each chart gets a new object.
  const defaultLayout = {
    font: { size: 16, family: "system-ui, sans-serif" },
    margin: { l: 60, r: 15, t: 30, b: 35 },
    showlegend: false,
    legend: { orientation: "h", y: -0.12 },
    colorway: COLOURS,
    dragmode: false,
  };
  const fullConfig = { responsive: true, displayModeBar: false, ...config };
  return Plotly.newPlot(element, traces, { ...defaultLayout, ...layout }, fullConfig);
}

/** Remove the event listeners of all charts, before their elements are discarded. */
export function purgeCharts() {
  for (const element of document.querySelectorAll(".js-plotly-plot")) Plotly.purge(element);
}

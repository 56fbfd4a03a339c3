// A map of the vocabulary, with a time slider, zoom buttons and a table of its clusters.

import { createDownloadRow, loadResult } from "../api.js";
import { createCaption, createElement, createTable } from "../dom.js";
import { getState, navigateTo, replaceState } from "../router.js";
import {
  getViewport,
  renderAtlasChart,
  scaleViewport,
  setViewport,
  updateLabels,
  updateMarkerSizes,
} from "./atlas-chart.js";
import { createMethodSelector } from "./common.js";

const DEFAULT_METHOD = "structured";
const DEFAULT_VIEWPORT = [-0.03, 1.03, -0.03, 1.03];
const ZOOM_FACTOR = 0.6;
const CLUSTER_VIEWPORT_RADIUS = 0.12;
const MAX_CLUSTERS = 15;
const INSTRUCTIONS =
  "Blue words fall, and orange ones rise. " +
  "Scroll to zoom, drag to move, and click a word for its drift.";

export function renderAtlasView(container, { study }) {
  const method = getState().get("method");
  container.append(
    createElement("h2", {}, "Which words rise and fall together?"),
    createMethodSelector(study, DEFAULT_METHOD),
  );
  loadResult(container, "atlas", { method }, (result) => renderAtlas(container, method, result));
}

/** `frequencyTable` has a row of `data` per word, and one of `columns` per time slice. */
async function renderAtlas(container, method, { rows, shares: frequencyTable, about: metadata }) {
  const slider = createSlider(frequencyTable.columns);
  const sliceLabel = createElement("output");
  const controls = createElement(
    "div",
    { className: "row" },
    createElement("label", { htmlFor: "slice" }, "Size by use in ", sliceLabel),
    slider,
    createElement("button", { onclick: () => scaleViewport(chart, ZOOM_FACTOR) }, "Zoom in"),
    createElement("button", { onclick: () => scaleViewport(chart, 1 / ZOOM_FACTOR) }, "Zoom out"),
  );
  container.append(controls);

  const viewport = getState().get("box")?.split(",").map(Number) ?? DEFAULT_VIEWPORT;
  const chart = await renderAtlasChart(container, rows, metadata.reach, viewport);
  const downloads = createElement("div");
  const clusterTable = createClusterTable(chart, metadata.findings.islands);
  container.append(createCaption(INSTRUCTIONS), downloads, clusterTable);

  const getFrequencies = () => frequencyTable.data.map((row) => row[slider.value]);

  async function applySelectedSlice() {
    const years = frequencyTable.columns[slider.value];
    sliceLabel.value = years;
    slider.ariaValueText = years;
    replaceState({ years });
    downloads.replaceChildren(createDownloadRow("atlas", { method, years }));
    await updateMarkerSizes(chart, getFrequencies());
    updateLabels(chart, rows, getFrequencies());
  }

  slider.oninput = applySelectedSlice;
  chart.on("plotly_relayout", () => {
    replaceState({ box: getViewport(chart).map((bound) => bound.toFixed(3)).join() });
    updateLabels(chart, rows, getFrequencies());
  });
  chart.on("plotly_click", ({ points }) => {
    const term = rows[points[0].pointNumber].word;
    navigateTo({ view: "drift", term, years: null, method: null, box: null });
  });
  await applySelectedSlice();
}

/** Create a slider over `sliceLabels`, set to the URL's years or else to the last slice. */
function createSlider(sliceLabels) {
  const lastIndex = sliceLabels.length - 1;
  const slider = createElement("input", { type: "range", id: "slice", max: lastIndex });
  const requestedIndex = sliceLabels.indexOf(getState().get("years"));
  slider.value = requestedIndex < 0 ? lastIndex : requestedIndex;
  return slider;
}

function createClusterTable(chart, clusters) {
  const rows = clusters.slice(0, MAX_CLUSTERS).map((cluster) => [
    createElement("button", { onclick: () => zoomToCluster(chart, cluster) }, cluster.name),
    cluster.direction,
    String(cluster.words),
  ]);
  return createTable(["Island", "Direction", "Words"], rows);
}

function zoomToCluster(chart, { x, y }) {
  const radius = CLUSTER_VIEWPORT_RADIUS;
  setViewport(chart, [x - radius, x + radius, y - radius, y + radius]);
  chart.scrollIntoView();
}

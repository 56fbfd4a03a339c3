// The atlas's scatter plot: a marker for every word, and labels for those that fit.

import { COLOURS, escapeLabel, renderChart } from "../charts.js";
import { getColumn } from "./common.js";

const MARKER_TRACE_INDEX = 0;
const LABEL_TRACE_INDEX = 1;

// A marker's diameter is MARKER_SCALE_PX times the fourth root of the clipped frequency.
const MARKER_SCALE_PX = 2.5;
const MAX_MARKER_FREQUENCY = 2000; // Per million words.

const MAX_LABELS = 90;
const LABEL_PADDING_PX = 8;
const LABEL_EDGE_MARGIN_PX = 12;
const LABEL_LINE_HEIGHT_PX = 30;
const LATIN_CHARACTER_WIDTH_PX = 9;
const HAN_CHARACTER_WIDTH_PX = 16;
const HAN_CHARACTER = /[\u3400-\u9fff]/;

/** Plot the words of `rows`. `viewport` is [left, right, bottom, top], in data coordinates. */
export function renderAtlasChart(container, rows, colourLimit, viewport) {
  const markerTrace = {
    x: getColumn(rows, "x"),
    y: getColumn(rows, "y"),
    mode: "markers",
    marker: {
      color: rows.map((row) => row.slope ?? 0),
      cmin: -colourLimit,
      cmax: colourLimit,
      colorscale: [[0, COLOURS[0]], [0.5, "#c8c8c8"], [1, COLOURS[1]]],
      opacity: 0.75,
      line: { width: 0 },
    },
    text: rows.map((row) => escapeLabel(row.word)),
    hoverinfo: "text",
  };
  const labelTrace = {
    mode: "text",
    hoverinfo: "skip",
    textfont: { size: 15, color: "#1a1a1a", shadow: "0 0 3px white, 0 0 3px white" },
  };
  return renderChart(container, {
    description: "A map of the vocabulary",
    traces: [markerTrace, labelTrace],
    layout: {
      xaxis: { visible: false, range: viewport.slice(0, 2) },
      yaxis: { visible: false, range: viewport.slice(2) },
      dragmode: "pan",
      hovermode: "closest",
      margin: { l: 0, r: 0, t: 0, b: 0 },
    },
    config: { scrollZoom: true },
    isTall: true,
  });
}

export function getViewport(chart) {
  return [...chart.layout.xaxis.range, ...chart.layout.yaxis.range];
}

export function setViewport(chart, [left, right, bottom, top]) {
  return Plotly.relayout(chart, { "xaxis.range": [left, right], "yaxis.range": [bottom, top] });
}

/** Multiply the viewport's width and height by `factor`, about its centre. */
export function scaleViewport(chart, factor) {
  const scaleRange = ([start, end]) => {
    const centre = (start + end) / 2;
    const radius = (factor * (end - start)) / 2;
    return [centre - radius, centre + radius];
  };
  const { xaxis, yaxis } = chart.layout;
  return setViewport(chart, [...scaleRange(xaxis.range), ...scaleRange(yaxis.range)]);
}

export function updateMarkerSizes(chart, frequencies) {
  const sizes = frequencies.map(
    (frequency) => MARKER_SCALE_PX * Math.min(frequency, MAX_MARKER_FREQUENCY) ** 0.25,
  );
  return Plotly.restyle(chart, { "marker.size": [sizes] }, [MARKER_TRACE_INDEX]);
}

export function updateLabels(chart, rows, frequencies) {
  const labelledRows = selectLabelledRows(chart, rows, frequencies);
  const update = {
    x: [getColumn(labelledRows, "x")],
    y: [getColumn(labelledRows, "y")],
    text: [labelledRows.map((row) => escapeLabel(row.word))],
  };
  return Plotly.restyle(chart, update, [LABEL_TRACE_INDEX]);
}

/** Greedily select labels that are visible and do not overlap, the most frequent word first. */
function selectLabelledRows(chart, rows, frequencies) {
  const order = [...rows.keys()].sort((first, second) => frequencies[second] - frequencies[first]);
  const boxes = [];
  const labelledRows = [];
  for (const index of order) {
    const box = computeLabelBox(chart, rows[index]);
    if (!isBoxVisible(chart, box)) continue;
    if (boxes.some((otherBox) => areBoxesOverlapping(box, otherBox))) continue;
    boxes.push(box);
    labelledRows.push(rows[index]);
    if (labelledRows.length === MAX_LABELS) break;
  }
  return labelledRows;
}

/** Estimate a label's centre and half-width, in pixels. */
function computeLabelBox(chart, { x, y, word }) {
  const [left, right, bottom, top] = getViewport(chart);
  const characterWidth = HAN_CHARACTER.test(word)
    ? HAN_CHARACTER_WIDTH_PX
    : LATIN_CHARACTER_WIDTH_PX;
  return {
    x: ((x - left) / (right - left)) * chart.clientWidth,
    y: ((y - bottom) / (top - bottom)) * chart.clientHeight,
    halfWidth: LABEL_PADDING_PX + (characterWidth * word.length) / 2,
  };
}

function isBoxVisible(chart, { x, y, halfWidth }) {
  const fitsWidth = x > halfWidth && x < chart.clientWidth - halfWidth;
  const fitsHeight = y > LABEL_EDGE_MARGIN_PX && y < chart.clientHeight - LABEL_EDGE_MARGIN_PX;
  return fitsWidth && fitsHeight;
}

function areBoxesOverlapping(first, second) {
  const overlapsHorizontally = Math.abs(first.x - second.x) < first.halfWidth + second.halfWidth;
  return overlapsHorizontally && Math.abs(first.y - second.y) < LABEL_LINE_HEIGHT_PX;
}

// The model's predictions for a masked word, as a line per word.

import { createDownloadRow, loadResult } from "../api.js";
import { escapeLabel, renderChart } from "../charts.js";
import { createElement, createForm } from "../dom.js";
import { getState, navigateTo } from "../router.js";
import { getColumn } from "./common.js";

export function renderFillView(container) {
  const text = getState().get("text");
  container.append(createElement("h2", {}, "Fill in the blank"), createSentenceForm(text));
  if (!text) return;
  loadResult(container, "fill", { text }, async ({ rows, about: metadata }) => {
    const trackedWords = metadata.followed;
    const rowsByWord = Map.groupBy(rows, (row) => row.word);
    await renderChart(container, {
      description: `The model's guesses by year: ${trackedWords.join(", ")}`,
      traces: trackedWords.map((word) => buildWordTrace(word, rowsByWord.get(word))),
      layout: {
        showlegend: true,
        hovermode: "x",
        yaxis: {
          tickformat: ".1%",
          rangemode: "tozero",
          title: { text: "Probability", standoff: 15 },
          automargin: true,
        },
      },
      isTall: true,
    });
    container.append(createDownloadRow("fill", { text }));
  });
}

function createSentenceForm(text) {
  const input = createElement("input", {
    id: "text",
    value: text ?? "",
    placeholder: "They came by [MASK].",
    ariaLabel: "A sentence with one [MASK]",
    required: true,
  });
  const handleSubmit = () => navigateTo({ text: input.value });
  return createForm(handleSubmit, input, createElement("button", {}, "Guess"));
}

function buildWordTrace(word, rows) {
  return {
    name: escapeLabel(word),
    mode: "lines",
    line: { width: 3 },
    x: getColumn(rows, "year"),
    y: getColumn(rows, "probability"),
  };
}

// The views, by their name in the URL. A new view gets a module and an entry here.
// `render(container, { term, study })` fills `container`.

import { renderAtlasView } from "./atlas.js";
import { renderChangesView } from "./changes.js";
import { renderComparisonView } from "./comparison.js";
import { renderDriftView } from "./drift.js";
import { renderFillView } from "./fill.js";
import { renderNeighboursView } from "./neighbours.js";
import { renderSensesView } from "./senses.js";

export const DEFAULT_VIEW = "drift";

export const VIEWS = {
  drift: { label: "Drift", render: renderDriftView, needsTerm: true },
  neighbours: { label: "Neighbours", render: renderNeighboursView, needsTerm: true },
  senses: { label: "Senses", render: renderSensesView, needsTerm: true },
  compare: { label: "Methods", render: renderComparisonView, needsTerm: true },
  fill: { label: "Fill the blank", render: renderFillView, needsTerm: false },
  atlas: { label: "Atlas", render: renderAtlasView, needsTerm: false },
  changes: { label: "Biggest changes", render: renderChangesView, needsTerm: false },
};

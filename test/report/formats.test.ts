import { expect, test } from "vitest";
import { drawSteps } from "../../src/order/graph-data.js";
import { orderSteps } from "../../src/order/steps.js";
import { renderGraph } from "../../src/render/graph/formats.js";
import { planOf } from "../order/plans.js";

const picture = drawSteps(
  orderSteps(planOf({ 'module.m.t.a["<b>&lt;\\\\N"]': { recorded: ["b"] }, b: { recorded: ["module.m.t.a"] } })),
);

test.each([
  [
    "dot",
    [
      'subgraph cluster_1 { label="module.m";',
      'n1 [label="delete module.m.t.a[\\"<b>&amp;lt;\\\\\\\\N\\"]"',
      'n0 -> n1 [label="state records the dependency"];',
      'n1 -> n0 [label="dropped: state records the dependency", style=dashed',
    ],
  ],
  [
    "mermaid",
    [
      'subgraph m1 ["module.m"]',
      'n1["delete module.m.t.a[#34;#60;b#62;#38;lt#59;#92;#92;N#34;]"]',
      'n0 -->|"state records the dependency"| n1',
      "n1 -.->|",
    ],
  ],
] as const)("%s has modules, reasons and dropped edges, and keeps a name as text", (format, pieces) => {
  for (const piece of pieces) expect(renderGraph(picture, format)).toContain(piece);
});

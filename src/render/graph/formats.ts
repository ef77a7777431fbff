import { groupBy } from "../../base/maps.js";
import type { GraphData, GraphDataEdge, GraphDataNode } from "../../order/graph-data.js";
import { oneLine } from "../text.js";

export type GraphFormat = "dot" | "mermaid" | "json";

/** An arrow leads from the step that goes first. */
export function renderGraph(data: GraphData, format: GraphFormat): string {
  switch (format) {
    case "dot":
      return renderDot(data);
    case "mermaid":
      return renderMermaid(data);
    case "json":
      return `${JSON.stringify({ format_version: "1.0", ...data }, null, 2)}\n`;
  }
}

function edgeLines({ reasons, dropped }: GraphDataEdge): string[] {
  return reasons.map(({ text, place }) => `${dropped ? "dropped: " : ""}${text}${place ? ` (${place})` : ""}`);
}

/** The nodes' lines, with those of each module wrapped as the format groups them. */
function byModule(
  { nodes }: GraphData,
  line: (node: GraphDataNode) => string,
  wrap: (module: string, index: number) => [open: string, close: string],
): string[] {
  return [...groupBy(nodes, ({ module }) => module ?? "")].flatMap(([module, members], index) => {
    if (!module) return members.map(line);
    const [open, close] = wrap(module, index);
    return [open, ...members.map((node) => `  ${line(node)}`), close];
  });
}

const body = (lines: readonly string[]): string => lines.map((line) => `  ${line}\n`).join("");

const DOT_STYLES: Readonly<Record<GraphDataNode["kind"], string>> = {
  create: 'fillcolor="#d9f2de"',
  update: 'fillcolor="#fdf0c8"',
  delete: 'fillcolor="#fbdcda"',
  forget: 'fillcolor="#e8e8e8"',
  read: 'fillcolor="#d9e9fb"',
  declaration: 'fillcolor="#e8e8e8"',
  group: "shape=ellipse, style=dashed",
  stays: "style=dashed",
};

/** Graphviz reads backslash escapes and HTML entities inside a label. */
function dotText(...lines: string[]): string {
  return `"${lines.map((line) => oneLine(line).replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")).join("\\n")}"`;
}

function renderDot(data: GraphData): string {
  const nodes = byModule(
    data,
    ({ id, kind, label }) => `n${id} [label=${dotText(label)}, ${DOT_STYLES[kind]}];`,
    (module, index) => [`subgraph cluster_${index} { label=${dotText(module)};`, "}"],
  );
  const edges = data.edges.map(
    (edge) =>
      `n${edge.first} -> n${edge.next} [label=${dotText(...edgeLines(edge))}${edge.dropped ? ", style=dashed, color=red, constraint=false" : ""}];`,
  );
  const defaults = ["rankdir=LR;", 'node [shape=box, style="rounded,filled"];', "edge [fontsize=10];"];
  return `digraph steps {\n${body([...defaults, ...nodes, ...edges])}}\n`;
}

/** Mermaid reads HTML, Markdown and its own directives inside a label, so most punctuation goes as entity codes. */
function mermaidText(...lines: string[]): string {
  const escape = (line: string): string =>
    oneLine(line).replace(/["#%&*;<>\\`$]|:(?!\d)/g, (mark) => `#${mark.charCodeAt(0)};`);
  return `"${lines.map(escape).join("<br>")}"`;
}

function renderMermaid(data: GraphData): string {
  const nodes = byModule(
    data,
    ({ id, kind, label }) =>
      kind === "group" || kind === "stays" ? `n${id}([${mermaidText(label)}])` : `n${id}[${mermaidText(label)}]`,
    (module, index) => [`subgraph m${index} [${mermaidText(module)}]`, "end"],
  );
  const edges = data.edges.map((edge) => {
    const label = edge.reasons.length > 0 ? `|${mermaidText(...edgeLines(edge))}|` : "";
    return `n${edge.first} ${edge.dropped ? "-.->" : "-->"}${label} n${edge.next}`;
  });
  return `flowchart LR\n${body([...nodes, ...edges])}`;
}

import { button, element, fill, shape } from "./dom.js";
import { BOX_HEIGHT, LONGEST_LABEL, layOut, type Arrow, type Box, type Drawing } from "./layout.js";
import type { Model, Step } from "./model.js";
import { buildTree, trailTo, type Part } from "./tree.js";

const MARGIN = 20;
/** Below this, labels cannot be read, so the drawing scrolls instead. */
const LEAST_FITTED_SCALE = 0.7;

function shortened(label: string): string {
  const half = LONGEST_LABEL / 2;
  return label.length > LONGEST_LABEL ? `${label.slice(0, half - 1)}…${label.slice(-half)}` : label;
}

function summary({ steps, children }: Part): string {
  const [step] = steps;
  if (step && children.length === 0) {
    const tries = step.tries.length > 1 ? `, ${step.tries.length} tries` : "";
    return step.status === "planned" ? step.kind : `${step.kind}: ${step.status}${tries}`;
  }
  const undone = steps.filter(({ status }) => status !== "done" && status !== "planned").length;
  return `▸ ${steps.length} steps${undone > 0 ? `, ${undone} not done` : ""}`;
}

function drawArrow({ points, reasons }: Arrow): SVGElement {
  const d = points.map(({ x, y }, index) => `${index === 0 ? "M" : "L"}${x},${y}`).join("");
  return shape("path", { class: "arrow", d, "marker-end": "url(#head)" }, shape("title", {}, [...reasons].join("\n")));
}

/** The graph, one module at a time. */
export class GraphView {
  readonly root: HTMLElement;
  private readonly crumbs = element("nav", "crumbs");
  private readonly canvas = element("div", "canvas");
  private readonly tree: Part;
  private trail: readonly Part[] = [];
  private drawing: Drawing | undefined;
  private scale = 1;
  private selected: Step | undefined;

  constructor(
    private readonly model: Model,
    rootLabel: string,
  ) {
    this.tree = buildTree(rootLabel, model.steps);
    const zoom = (label: string, name: string, factor: number): HTMLElement => {
      const control = button("control", () => this.draw(this.scale * factor), label);
      control.ariaLabel = name;
      return control;
    };
    const toolbar = element("div", "toolbar", this.crumbs, zoom("−", "Zoom out", 0.8), zoom("+", "Zoom in", 1.25));
    this.root = element("div", "graph", toolbar, this.canvas);
    model.onSelect((step) => this.reveal(step));
  }

  /** Call it once the view is in the page, since the drawing is fitted to its size. */
  show(trail: readonly Part[] = [this.tree]): void {
    this.trail = trail;
    const drawing = (this.drawing = layOut(this.model, trail.at(-1)?.children ?? []));
    fill(
      this.crumbs,
      ...trail.map(({ label }, index) => button("link", () => this.show(trail.slice(0, index + 1)), shortened(label))),
    );
    const fitted = this.canvas.clientWidth / (drawing.width + 2 * MARGIN + 2);
    this.draw(Math.max(LEAST_FITTED_SCALE, Math.min(1, fitted)));
    this.canvas.scrollTo(0, 0);
  }

  private reveal(step: Step): void {
    this.selected = step;
    const trail = trailTo(this.tree, step);
    if (trail.at(-1) === this.trail.at(-1)) this.draw(this.scale);
    else this.show(trail);
    this.root.scrollIntoView({ block: "nearest" });
    this.canvas.querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  private draw(scale: number): void {
    if (!this.drawing) return;
    this.scale = scale;
    const { boxes, arrows } = this.drawing;
    const [width, height] = [this.drawing.width + 2 * MARGIN, this.drawing.height + 2 * MARGIN];
    const head = shape(
      "marker",
      { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
      shape("path", { d: "M0,0L8,4L0,8z" }),
    );
    const size = { width: width * scale, height: height * scale, viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}` };
    fill(this.canvas, shape("svg", size, head, ...arrows.map(drawArrow), ...boxes.map((box) => this.drawBox(box))));
  }

  private drawBox({ part, x, y, width }: Box): SVGElement {
    const step = part.children.length === 0 ? part.steps[0] : undefined;
    const classes = [
      "box",
      step?.kind ?? "group",
      step && step === this.selected && "selected",
      ["failed", "held", "stopped"].find((status) => part.steps.some((member) => member.status === status)),
    ];
    const box = shape(
      "g",
      {
        class: classes.filter(Boolean).join(" "),
        transform: `translate(${x - width / 2},${y - BOX_HEIGHT / 2})`,
        tabindex: 0,
        role: "button",
      },
      shape("title", {}, step?.address ?? part.label),
      shape("rect", { width, height: BOX_HEIGHT, rx: 6 }),
      shape("text", { x: 12, y: 18 }, shortened(part.label)),
      shape("text", { x: 12, y: 35, class: "note" }, summary(part)),
    );
    const open = (): void => (step ? this.model.select(step) : this.show([...this.trail, part]));
    box.addEventListener("click", open);
    box.addEventListener("keydown", ({ key }) => key === "Enter" && open());
    return box;
  }
}

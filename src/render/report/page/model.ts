import { Hops, type Link } from "../../../order/hops.js";
import type { PageData, PageEdge, PageReason, PageStep } from "../data.js";
import { button, element } from "./dom.js";

export type Step = PageStep & Readonly<{ id: number }>;

/** The report's data, and which step the reader is looking at. */
export class Model {
  readonly steps: readonly Step[];
  readonly hops: Hops<PageReason>;
  readonly dropped: readonly Link<PageReason>[];
  readonly critical: ReadonlySet<number>;
  private readonly listeners: ((step: Step) => void)[] = [];

  constructor(readonly data: PageData) {
    const links = (edges: readonly PageEdge[]): Link<PageReason>[] =>
      edges.flatMap(([first, next, index]) => {
        const reason = data.reasons[index];
        return reason ? [{ first, next, reason }] : [];
      });
    this.steps = data.steps.map((step, id) => ({ ...step, id }));
    this.hops = new Hops(links(data.edges), (id) => {
      const barrier = this.barrier(id);
      if (!barrier) return "step";
      return barrier.passes ? "passage" : "group";
    });
    this.dropped = links(data.dropped);
    this.critical = new Set(data.criticalPath);
  }

  barrier(id: number): PageData["barriers"][number] | undefined {
    return this.data.barriers[id - this.steps.length];
  }

  onSelect(listener: (step: Step) => void): void {
    this.listeners.push(listener);
  }

  select(step: Step): void {
    for (const listener of this.listeners) listener(step);
  }

  /** A step's name, which selects it. */
  link(id: number): HTMLElement | undefined {
    const step = this.steps[id];
    return (
      step &&
      button("link step", () => this.select(step), element("span", `tag ${step.kind}`, step.kind), " ", step.address)
    );
  }
}

import { button, element, fill, seconds } from "./dom.js";
import type { Model, Step } from "./model.js";

const ROW_HEIGHT = 24;
const ROWS_SHOWN = 18;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

function drawRow(model: Model, step: Step, totalMs: number): HTMLElement {
  const bar = (className: string, start: number, end: number, title: string): HTMLElement => {
    const made = Object.assign(element("span", className), { title });
    made.style.left = `${(100 * start) / totalMs}%`;
    made.style.width = `${(100 * (end - start)) / totalMs}%`;
    return made;
  };
  const critical = model.critical.has(step.id);
  const succeeded = critical ? "critical" : "ok";
  const bars = step.tries.flatMap(({ start, end, failure }, index) => {
    const retried = step.tries[index + 1]?.start;
    const className = `bar ${failure ? "refused" : succeeded}`;
    const attempt = bar(className, start, end, `Try ${index + 1}, ${seconds(end - start)}: ${failure ?? "done"}`);
    return retried === undefined
      ? [attempt]
      : [bar("pause", end, retried, `Waited ${seconds(retried - end)}`), attempt];
  });
  const name = Object.assign(element("div", "name", model.link(step.id)), { title: step.address });
  return element("div", critical ? "row on-path" : "row", name, element("div", "track", ...bars));
}

/** Every try at every step. Only the rows in sight are in the page. */
export function timeline(model: Model): HTMLElement | undefined {
  const startOf = (step: Step): number => step.tries[0]?.start ?? 0;
  const tried = model.steps.filter(({ tries }) => tries.length > 0).sort((a, b) => startOf(a) - startOf(b));
  if (tried.length === 0) return undefined;
  const totalMs = tried.reduce((latest, { tries }) => Math.max(latest, tries.at(-1)?.end ?? 0), 1);
  const choices = new Map([
    ["All", tried],
    ["Critical path", tried.filter(({ id }) => model.critical.has(id))],
    ["Retried or failed", tried.filter(({ tries }) => tries.some(({ failure }) => failure))],
  ]);

  const rows = element("div", "rows");
  const scroller = element("div", "scroller", rows);
  scroller.style.maxHeight = `${ROWS_SHOWN * ROW_HEIGHT}px`;
  let shown = tried;
  const draw = (): void => {
    const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
    rows.style.height = `${shown.length * ROW_HEIGHT}px`;
    rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    fill(rows, ...shown.slice(first, first + ROWS_SHOWN + 1).map((step) => drawRow(model, step, totalMs)));
  };
  scroller.addEventListener("scroll", draw);

  const controls = [...choices].map(([label, steps], index) =>
    button("control", () => choose(index, steps), `${label} (${steps.length})`),
  );
  const choose = (chosen: number, steps: Step[]): void => {
    for (const [index, control] of controls.entries()) control.ariaPressed = String(index === chosen);
    shown = steps;
    scroller.scrollTop = 0;
    draw();
  };
  choose(0, tried);

  const key = (className: string, label: string): HTMLElement =>
    element("span", "key", element("span", `bar ${className}`), label);
  const legend = element(
    "span",
    "legend",
    key("ok", "done"),
    key("critical", "critical path"),
    key("refused", "failed try"),
  );
  const axis = element("div", "track", ...TICKS.map((share) => element("span", "", seconds(share * totalMs))));
  return element(
    "div",
    "timeline",
    element("div", "toolbar", ...controls, legend),
    element("div", "row axis", element("div"), axis),
    scroller,
  );
}

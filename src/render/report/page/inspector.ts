import { append } from "../../../base/maps.js";
import type { Direction } from "../../../order/hops.js";
import type { PageReason } from "../data.js";
import { element, fill, longList, seconds, type Child } from "./dom.js";
import type { Model, Step } from "./model.js";

const withPlace = ({ text, place }: PageReason): string => (place ? `${text} (${place})` : text);

function neighbours(model: Model, step: Step, direction: Direction, heading: string): Child[] {
  const reasons = new Map<number, string[]>();
  for (const { to, reason, through } of model.hops.from([step.id], direction)) {
    append(
      reasons,
      to,
      withPlace(reason) + (through === undefined ? "" : `, by way of ${model.barrier(through)?.label}`),
    );
  }
  return [
    element("h4", "", `${heading} ${reasons.size > 0 ? `(${reasons.size})` : "nothing"}`),
    longList([...reasons], ([id, texts]) => [model.link(id), ...texts.map((text) => element("div", "note", text))]),
  ];
}

function details(model: Model, step: Step): Child[] {
  const dropped = model.dropped.filter(({ first, next }) => first === step.id || next === step.id);
  const facts = [step.status, step.place, model.critical.has(step.id) && "on the critical path"].filter(Boolean);
  return [
    element("h3", "", element("span", `tag ${step.kind}`, step.kind), " ", step.address),
    ...[facts.join(" · "), ...step.remarks].map((text) => element("div", "note", text)),
    step.tries.length > 0 && element("h4", "", `Tries (${step.tries.length})`),
    longList(step.tries, ({ start, end, failure }) => [
      `at ${seconds(start)}, for ${seconds(end - start)}: ${failure ?? "done"}`,
    ]),
    ...neighbours(model, step, "first", "Waits for"),
    ...neighbours(model, step, "next", "Holds up"),
    dropped.length > 0 && element("h4", "", "Dropped from a loop"),
    longList(dropped, ({ first, next, reason }) => [
      model.link(first),
      " before ",
      model.link(next),
      element("div", "note", withPlace(reason)),
    ]),
  ];
}

/** The search box, and below it what was found or the step that is selected. */
export function inspector(model: Model): HTMLElement {
  const search = Object.assign(element("input"), {
    type: "search",
    placeholder: "Search addresses",
    ariaLabel: "Search addresses",
  });
  const panel = element("div", "panel");
  const searchable = model.steps.map((step) => `${step.kind} ${step.address} ${step.status}`.toLowerCase());
  const showMatches = (): void => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length === 0) {
      return fill(
        panel,
        element(
          "p",
          "note",
          "An arrow leads from the step that goes first. Open a group to look inside, or pick a step to see its reasons.",
        ),
      );
    }
    const found = model.steps.filter(({ id }) => words.every((word) => searchable[id]?.includes(word)));
    fill(
      panel,
      element("h4", "", `${found.length} found`),
      longList(found, ({ id }) => [model.link(id)]),
    );
  };
  search.addEventListener("input", showMatches);
  model.onSelect((step) => {
    fill(panel, ...details(model, step));
    panel.scrollTo(0, 0);
  });
  showMatches();
  return element("aside", "", search, panel);
}

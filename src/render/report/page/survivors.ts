import type { PageCause, PageMessage } from "../data.js";
import { element, longList, type Child } from "./dom.js";
import type { Model } from "./model.js";

export function drawMessage({ severity, code, summary, detail }: PageMessage): HTMLElement {
  return element(
    "div",
    `message ${severity}`,
    element("strong", "", summary),
    " ",
    element("code", "note", code),
    detail !== "" && element("pre", "", detail),
  );
}

function titled<T>(heading: string, items: readonly T[], draw: (item: T) => Child): Child[] {
  return items.length > 0
    ? [element("h4", "", `${heading} (${items.length})`), longList(items, (item) => [draw(item)])]
    : [];
}

function drawCause(model: Model, { step, messages, blockers, advice, heldBack }: PageCause): HTMLElement {
  return element(
    "article",
    "",
    element("h3", "", "Could not ", model.link(step)),
    ...messages.map(drawMessage),
    ...titled("Blocked by", blockers, (blocker) => blocker),
    ...advice.map((text) => element("pre", "", text)),
    ...titled("Held back by this", heldBack, (id) => model.link(id)),
  );
}

/** What the run left, under each root cause. */
export function survivors(model: Model): HTMLElement | undefined {
  const { causes, stopped, kept, nextCommand, nextNote } = model.data;
  if (causes.length + stopped.length + kept.length === 0) return undefined;
  return element(
    "div",
    "survivors",
    longList(causes, (cause) => [drawCause(model, cause)]),
    ...titled("Not done, because the run was stopped", stopped, (id) => model.link(id)),
    ...titled("Kept on purpose", kept, (text) => text),
    nextCommand !== undefined && element("p", "", "Next, run ", element("code", "", nextCommand)),
    Boolean(nextNote) && element("p", "", nextNote),
  );
}

import type { RunEvent } from "../../index.js";
import type { Result, SharedOptions } from "../../run/options.js";
import type { Invocation } from "../command.js";
import { JSON_OUTPUT } from "../common-flags.js";
import { stackOptions } from "../options.js";
import { jsonFile } from "../output/json-file.js";
import { JsonView } from "./json-view.js";
import { TextView } from "./text-view.js";
import type { RunView } from "./view.js";

export type OpenedView = Readonly<{ view: RunView; onEvent: (event: RunEvent, stack?: string) => void }>;

function both(...views: readonly RunView[]): RunView {
  return {
    event: (...given) => views.forEach((view) => view.event(...given)),
    diagnostics: (...given) => views.forEach((view) => view.diagnostics(...given)),
    plannedStacks: (...given) => views.forEach((view) => view.plannedStacks(...given)),
    end: (...given) => views.forEach((view) => view.end(...given)),
    endApply: (...given) => views.forEach((view) => view.endApply(...given)),
    endStacks: (...given) => views.forEach((view) => view.endStacks(...given)),
  };
}

/** Text or JSON, as the flags say. `onEvent` feeds it, and the log. */
export function openView(invocation: Invocation): OpenedView {
  const file = jsonFile(invocation);
  const printed = invocation.flags.get(JSON_OUTPUT) ? new JsonView(invocation) : new TextView(invocation);
  const view = file ? both(printed, new JsonView(invocation, file)) : printed;
  return {
    view,
    onEvent(event, stack) {
      invocation.log?.(event, stack);
      view.event(event, stack);
    },
  };
}

/** For a command that runs no steps. `farewell` is said if it succeeds. Gives the exit code. */
export async function runInView<Outcome extends Result>(
  invocation: Invocation,
  work: (options: SharedOptions) => Promise<Outcome>,
  farewell?: (result: Outcome) => string,
): Promise<number> {
  const { view, onEvent } = openView(invocation);
  const result = await work({ ...stackOptions(invocation), onEvent });
  view.end(result, result.ok ? farewell?.(result) : undefined);
  return result.ok ? 0 : 1;
}

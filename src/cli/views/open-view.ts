import type { RunEvent } from "../../index.js";
import type { Invocation } from "../command.js";
import { JSON_OUTPUT } from "../common-flags.js";
import { JsonView } from "./json-view.js";
import { TextView } from "./text-view.js";
import type { RunView } from "./view.js";

export type OpenedView = Readonly<{ view: RunView; onEvent: (event: RunEvent, stack?: string) => void }>;

/** Text or JSON, as the flags say. `onEvent` feeds it, and the log. */
export function openView(invocation: Invocation): OpenedView {
  const view = invocation.flags.get(JSON_OUTPUT) ? new JsonView(invocation) : new TextView(invocation);
  return {
    view,
    onEvent(event, stack) {
      invocation.log?.(event, stack);
      view.event(event, stack);
    },
  };
}

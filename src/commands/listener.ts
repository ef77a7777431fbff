import type { RunEvent } from "../apply/events.js";
import { messageOf, warning, type Diagnostic } from "../base/diagnostic.js";
import type { Result, StackOptions } from "../run/options.js";

/** Keeps what `onEvent` throws out of the engine, where it could end a run between a change and its record. */
export function shieldedFromListener<Options extends StackOptions, Outcome extends Result>(
  operation: (options: Options) => Promise<Outcome>,
): (options: Options) => Promise<Outcome> {
  return async (options) => {
    const listener: ((event: RunEvent) => unknown) | undefined = options.onEvent;
    let first: Diagnostic | undefined;
    const onEvent: StackOptions["onEvent"] = (event) => {
      const note = (error: unknown): void => {
        first ??= warning(
          "listener-failed",
          "An event listener failed",
          `On "${event.type}" it threw: ${messageOf(error)}`,
        );
      };
      try {
        // An async listener is not waited for, but its rejection would end the process.
        const returned = listener?.(event);
        if (returned instanceof Promise) returned.catch(note);
      } catch (error) {
        note(error);
      }
    };
    const result = await operation({ ...options, onEvent });
    return first ? { ...result, diagnostics: [...result.diagnostics, first] } : result;
  };
}

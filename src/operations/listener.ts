import { messageOf, warning, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { Result, StackOptions } from "./options.js";

/** Keeps what `onEvent` throws out of the engine, where it could end a run between a change and its record. */
export function shieldedFromListener<Options extends StackOptions, Outcome extends Result>(
  operation: (options: Options) => Promise<Outcome>,
): (options: Options) => Promise<Outcome> {
  return async (options) => {
    let first: Diagnostic | undefined;
    const onEvent: StackOptions["onEvent"] = (event) => {
      try {
        options.onEvent?.(event);
      } catch (error) {
        first ??= warning("An event listener failed", `On "${event.type}" it threw: ${messageOf(error)}`);
      }
    };
    const result = await operation({ ...options, onEvent });
    return first ? { ...result, diagnostics: [...result.diagnostics, first] } : result;
  };
}

import { classifyError, readLogEntry } from "../../clouds/knowledge.js";
import { problem } from "../../diagnostics/diagnostic.js";
import type { RunContext } from "../../plan/context.js";
import type { Change } from "../../plan/plan.js";
import type { LogEntry } from "../../providers/provider.js";
import { failureOf } from "../failure.js";
import type { Attempt } from "../runner.js";

/** Tells the scheduler of the refusals that a provider retries inside one call, which show only in its log. */
export function watchCall(context: RunContext, change: Change, attempt: Attempt): (entry: LogEntry) => void {
  return (entry) => {
    const seen = readLogEntry(change.provider.source, entry);
    if (seen?.kind === "accepted") attempt.accepted();
    if (seen?.kind !== "refused") return;
    const diagnostics = [problem(context.secrets.text(seen.text), "")];
    attempt.refused(failureOf(context, change, diagnostics, classifyError(change.provider.source, seen.text)));
  };
}

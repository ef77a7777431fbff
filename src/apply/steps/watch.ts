import { problem } from "../../base/diagnostic.js";
import { classifyError, readLogEntry } from "../../clouds/rules/knowledge.js";
import type { RunContext } from "../../evaluate/context.js";
import type { Change } from "../../plan/plan.js";
import type { LogWatcher } from "../../providers/provider.js";
import { failureOf } from "../failure.js";
import type { Attempt } from "../runner.js";

/** Tells the scheduler of the refusals that a provider retries inside one call, which show only in its log. */
export function watchCall(context: RunContext, change: Change, attempt: Attempt): LogWatcher {
  return (entry, isOwn) => {
    const seen = readLogEntry(change.provider.source, entry);
    if (seen?.kind === "accepted" && isOwn) attempt.accepted();
    if (!seen || seen.kind === "accepted") return;
    const kind = classifyError(change.provider.source, seen.text);
    if (seen.kind === "refused" && isOwn) {
      attempt.refused(
        failureOf(context, change, [problem("provider-error", context.secrets.text(seen.text), "")], kind),
      );
    } else if (kind.verdict === "throttled") attempt.throttled();
  };
}

import { problem } from "../../base/diagnostic.js";
import type { Failure } from "../../clients/replies.js";
import { classifyError } from "../../clouds/rules/errors.js";
import { readLogEntry } from "../../clouds/rules/knowledge.js";
import type { Change } from "../../plan/plan.js";
import type { LogWatcher } from "../../providers/provider.js";
import type { Secrets } from "../../secrets/secrets.js";
import type { Attempt } from "../runner.js";

/** A step's failure as it may be shown, and placed at the step's object. */
export function placed(secrets: Secrets, { key, range }: Change, failure: Failure): Failure {
  return {
    ...failure,
    blockerIds: failure.blockerIds.map((id) => secrets.text(id)),
    diagnostics: failure.diagnostics.map((one) => ({ ...one, address: one.address ?? key, range: one.range ?? range })),
  };
}

/** Tells the scheduler of the refusals that a provider retries inside one call, which show only in its log. */
export function watchCall(secrets: Secrets, change: Change, attempt: Attempt): LogWatcher {
  return (entry, isOwn) => {
    const seen = readLogEntry(change.provider.source, entry);
    if (seen?.kind === "accepted" && isOwn) attempt.accepted();
    if (!seen || seen.kind === "accepted") return;
    const kind = classifyError(change.provider.source, seen.text);
    if (seen.kind === "refused" && isOwn) {
      const diagnostics = [problem("provider-error", secrets.text(seen.text), "")];
      attempt.refused(placed(secrets, change, { ...kind, diagnostics }));
    } else if (kind.verdict === "throttled") attempt.throttled();
  };
}

import { DiagnosticError, type Diagnostic } from "../base/diagnostic.js";
import { errorText, Expired, Unreachable } from "../clients/replies.js";
import { classifyError } from "../clouds/rules/knowledge.js";
import type { Classification, Verdict } from "../clouds/verdict.js";
import type { RunContext } from "../evaluate/context.js";
import type { Change } from "../plan/plan.js";
import type { Reply } from "../providers/provider.js";
import type { Failure } from "./runner.js";

/** A provider's refusal of a call, as opposed to a mistake that no retry can mend. */
export class Refusal extends DiagnosticError {
  constructor(
    diagnostics: readonly Diagnostic[],
    readonly classification: Classification,
  ) {
    super(diagnostics);
  }
}

export function classify({ provider }: Change, reply: Reply): Classification {
  return classifyError(provider.source, errorText(reply));
}

export const verdictOnly = (verdict: Verdict): Classification => ({ verdict, blockerIds: [] });

/** What a step's error means for another try. */
export function classificationOf(error: unknown): Classification {
  if (error instanceof Refusal) return error.classification;
  if (error instanceof Expired) return verdictOnly("expired");
  return verdictOnly(error instanceof Unreachable ? "unreachable" : "final");
}

export function failureOf(
  { secrets }: RunContext,
  { key, range }: Change,
  diagnostics: readonly Diagnostic[],
  classification: Classification,
): Failure {
  return {
    ...classification,
    blockerIds: classification.blockerIds.map((id) => secrets.text(id)),
    diagnostics: diagnostics.map((one) => ({ ...one, address: one.address ?? key, range: one.range ?? range })),
  };
}

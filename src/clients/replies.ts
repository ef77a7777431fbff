// A provider's diagnostics, placed in the configuration, and what they mean for another try.
import { DiagnosticError, type Diagnostic } from "../base/diagnostic.js";
import { errorsOf, throwErrors } from "../base/errors.js";
import type { SourceRange } from "../base/source.js";
import { errorText } from "../clouds/rules/errors.js";
import type { Classification, Verdict } from "../clouds/verdict.js";
import type { Body } from "../hcl/body.js";
import { rangeOfPath } from "../lang/decode.js";
import type { Reply } from "../providers/provider.js";
import type { CallContext } from "./context.js";

/** What a call was about. */
export type Subject = Readonly<{ address?: string; body?: Body; range?: SourceRange }>;

export type Failure = Classification & Readonly<{ diagnostics: readonly Diagnostic[]; lost?: boolean }>;

/** A call that a provider refused, as opposed to a mistake that no retry can mend. */
export class CallError extends DiagnosticError {
  constructor(readonly failure: Failure) {
    super(failure.diagnostics);
  }
}

export function failureWith(verdict: Verdict, ...diagnostics: Diagnostic[]): Failure {
  return { verdict, blockerIds: [], diagnostics };
}

export function textOfFailure({ diagnostics }: Failure): string {
  return errorText(diagnostics.map(({ severity, summary, detail = "" }) => ({ severity, summary, detail }))) ?? "";
}

/** What a caught error means for another try. A bug goes on. */
export function failureIn(error: unknown): Failure {
  return error instanceof CallError ? error.failure : failureWith("final", ...errorsOf(error));
}

type Reporter = Pick<CallContext, "secrets" | "diagnostics">;

/** Gives the errors, with known secrets taken out, and hands the warnings to the run. */
export function errorsIn(
  { secrets, diagnostics }: Reporter,
  reply: Reply,
  { address, body, range }: Subject,
): Diagnostic[] {
  const errors: Diagnostic[] = [];
  for (const { severity, summary, detail, path } of reply.diagnostics) {
    const place = (body && path && rangeOfPath(body, path)) ?? range;
    const diagnostic = secrets.diagnostic({ severity, code: "provider-error", summary, detail, address, range: place });
    if (severity === "error") errors.push(diagnostic);
    else diagnostics.warnOnce(diagnostic);
  }
  return errors;
}

export function accepted<T extends Reply>(reporter: Reporter, reply: T, subject: Subject): T {
  if (reply.diagnostics.length > 0) throwErrors(errorsIn(reporter, reply, subject));
  return reply;
}

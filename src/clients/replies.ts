// A provider's diagnostics, placed in the configuration.
import { DiagnosticError, type Diagnostic } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import type { RunContext } from "../evaluate/context.js";
import type { Body } from "../hcl/body.js";
import { rangeOfPath } from "../lang/decode.js";
import type { Reply } from "../providers/provider.js";

/** What a call was about. */
export type Subject = Readonly<{ address?: string; body?: Body; range?: SourceRange }>;

/** Nothing answers at a provider's endpoint. */
export class Unreachable extends DiagnosticError {}

/** The credentials were refused, and fresh ones may be accepted. */
export class Expired extends DiagnosticError {}

export function errorText(reply: Reply): string {
  const errors = reply.diagnostics.filter(({ severity }) => severity === "error");
  return errors.map(({ summary, detail }) => `${summary}\n${detail}`.trim()).join("\n");
}

/** Gives the errors, with known secrets taken out, and hands the warnings to the run. */
export function errorsIn(context: RunContext, reply: Reply, { address, body, range }: Subject): Diagnostic[] {
  const errors: Diagnostic[] = [];
  for (const { severity, summary, detail, path } of reply.diagnostics) {
    const place = (body && path && rangeOfPath(body, path)) ?? range;
    const diagnostic = context.secrets.diagnostic({
      severity,
      code: "provider-error",
      summary,
      detail,
      address,
      range: place,
    });
    if (severity === "error") errors.push(diagnostic);
    else context.warn(diagnostic);
  }
  return errors;
}

export function accepted<T extends Reply>(context: RunContext, reply: T, subject: Subject): T {
  if (reply.diagnostics.length === 0) return reply;
  const errors = errorsIn(context, reply, subject);
  if (errors.length === 0) return reply;
  context.throwIfInterrupted();
  throw new DiagnosticError(errors);
}

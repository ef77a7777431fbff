// The one answer to "is it gone?". Refresh, retries, deletes, imports and `leaks` only switch on its kind.
import { problem } from "../base/diagnostic.js";
import { isOneOf, textAt } from "../clouds/attributes.js";
import { errorText } from "../clouds/rules/errors.js";
import { identityConflict } from "../clouds/rules/ids.js";
import { isKnownCloud } from "../clouds/rules/knowledge.js";
import { cloudOf } from "../clouds/tables/registry.js";
import type { Provider, RemoteObject, Reply } from "../providers/provider.js";
import { hasFailed, providerError } from "../providers/reply.js";
import type { Value } from "../values/value.js";
import { CallError, failureWith, type Failure, type Subject } from "./replies.js";
import { describeConflict } from "./scope/messages.js";
import type { ScopeProof, Unproved } from "./scope/proof.js";

export type Reading =
  | Readonly<{ kind: "present"; object: RemoteObject }>
  | Readonly<{ kind: "gone" }>
  /** It was not found, but the provider cannot be shown to be looking in the right place. */
  | (Readonly<{ kind: "unproved" }> & Unproved)
  /** Something of its name was found, and is not the object in state. */
  | Readonly<{ kind: "other-object"; conflict: string }>
  | Readonly<{ kind: "failed"; failure: Failure }>;

/** A reading after which the object is neither known to be there nor known to be gone. */
export type Doubt = Exclude<Reading, { kind: "present" | "gone" }>;

/** One object that a provider is asked about. `current.value` carries its marks. */
export type Question = Readonly<{
  type: string;
  current: RemoteObject;
  subject: Subject;
  meta?: Value;
  /** For an object that was made through another provider configuration, whose place this one's must be. */
  proof?: ScopeProof;
  /** The object was deleted or made here, so "not found" can be believed as it is. */
  needsNoProof?: boolean;
}>;

const CUT_OFF = problem(
  "delete-unfinished",
  "The delete may not have finished",
  "The provider was stopped during the call, so the object stays in state until a read finds it gone.",
);

const STILL_THERE = providerError(
  "The object is still there",
  "The provider first said that it was gone and then found it, so it stays in state.",
);

/**
 * Some providers answer "gone" when they could not look. An import of the same object tells the two apart. Gives the
 * reply to a read or a delete of `prior`, unless it says "gone" and that does not hold: then it gives the failure.
 */
export async function confirmAbsence<T extends Reply<RemoteObject>>(
  provider: Provider,
  type: string,
  prior: Value,
  reply: T,
): Promise<T> {
  if (reply.value.kind !== "null" || hasFailed(reply)) return reply;
  const check = cloudOf(provider.source)?.absenceCheck;
  if (!check || !isOneOf(check.types, type)) return reply;

  const id = check.importId.map((path) => textAt(prior, path) ?? "").join("/");
  const { diagnostics, lost } = await provider.import(type, { id });
  const error = errorText(diagnostics);
  if (error !== undefined && check.gone.test(error)) return reply;
  return { ...reply, value: prior, diagnostics: error === undefined ? [STILL_THERE] : diagnostics, lost };
}

/** What an answer without errors says of the object. `confirmAbsence` has seen it, and the scope is not judged. */
export function judge(provider: Provider, { type, current }: Question, answer: RemoteObject): Reading {
  if (answer.value.kind !== "null") {
    const conflict = identityConflict(provider.source, type, current.value, answer.value);
    return conflict === undefined ? { kind: "present", object: answer } : { kind: "other-object", conflict };
  }
  // A cloud's provider that is stopped while it waits can report success for an object that is still there.
  if (!provider.usable && isKnownCloud(provider.source))
    return { kind: "failed", failure: failureWith("transient", CUT_OFF) };
  return { kind: "gone" };
}

/** The error of a run that cannot go on in this doubt. */
export function doubtError(doubt: Doubt, key: string): CallError {
  switch (doubt.kind) {
    case "failed":
      return new CallError(doubt.failure);
    case "unproved":
      return new CallError(failureWith("final", doubt.stop));
    case "other-object":
      return new CallError(failureWith("final", describeConflict(key, doubt.conflict)));
  }
}

// Some providers answer a create or a delete in a way that does not say what became of the object.
import { problem } from "../../base/diagnostic.js";
import { isOneOf, textsOf } from "../../clouds/attributes.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import type { RemoteObject, Reply } from "../../providers/provider.js";
import type { ProviderClient } from "../client.js";
import { lookUp } from "../lookup.js";
import type { Question } from "../reading.js";
import { failureWith, type Failure } from "../replies.js";

const ACCEPTED = problem(
  "delete-unfinished",
  "The object is still there",
  "Its delete was accepted, and has not finished. It stays in state until a read finds it gone.",
);

/** Adds what holds the object to a failure, where the provider can tell. */
export async function withHolders(
  client: ProviderClient,
  { type, current }: Question,
  failure: Failure,
): Promise<Failure> {
  const rule = cloudOf(client.address.source)?.lateDeletes;
  const lookup = failure.verdict === "blocked" && isOneOf(rule?.types, type) && rule?.holders(type, current.value);
  const holders = lookup ? textsOf((await lookUp(await client.process(), lookup, current.value)).found) : [];
  return rule && holders.length > 0 ? { ...failure, hint: client.context.secrets.text(rule.hint(holders)) } : failure;
}

/** After a delete that reported success without waiting: why the object is not gone yet, if it is not. */
export async function whyNotGoneYet(client: ProviderClient, question: Question): Promise<Failure | undefined> {
  const rule = cloudOf(client.address.source)?.lateDeletes;
  if (!isOneOf(rule?.types, question.type) || isOneOf(rule?.except, question.type)) return undefined;
  const reading = await client.read({ ...question, needsNoProof: true }, "once");
  if (reading.kind === "present") return withHolders(client, question, failureWith("blocked", ACCEPTED));
  if (reading.kind !== "failed") return undefined;
  // The object may have been what let the provider in, and then no later read can do better.
  const { verdict } = reading.failure;
  return verdict === "final" || verdict === "expired" ? undefined : reading.failure;
}

/** What a failed delete comes to once the object reads as gone, where the provider erases its own record first. */
export function ifRecordErased(client: ProviderClient, type: string, failure: Failure): Failure | undefined {
  const rule = cloudOf(client.address.source)?.erasesRecord;
  return rule && isOneOf(rule.types, type) ? { ...failure, verdict: "final", hint: rule.hint } : undefined;
}

/** The object that a failed create has left alive, when the provider says so and yet gives none. */
export async function leftByFailedCreate(
  client: ProviderClient,
  planned: Question,
  reply: Reply,
): Promise<RemoteObject | undefined> {
  const rule = cloudOf(client.address.source)?.failedCreates;
  const saysSo = reply.diagnostics.some(({ summary, detail }) => rule?.says.test(`${summary}: ${detail}`));
  if (!saysSo || !isOneOf(rule?.types, planned.type)) return undefined;
  const reading = await client.read({ ...planned, needsNoProof: true }, "once");
  if (reading.kind === "gone") return undefined;
  return reading.kind === "present" ? reading.object : planned.current;
}

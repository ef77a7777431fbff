// Some providers answer a create or a delete in a way that does not say what became of the object.
import { formatInstance } from "../../addresses/instance.js";
import { problem, withNext, type Diagnostic } from "../../base/diagnostic.js";
import { isOneOf, textsOf } from "../../clouds/attributes.js";
import type { Holders } from "../../clouds/cloud.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import type { Provider, RemoteObject, Reply } from "../../providers/provider.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import type { ProviderClient } from "../client.js";
import { lookUp } from "../lookup.js";
import type { Question } from "../reading.js";
import { failureWith, type Failure } from "../replies.js";

const ACCEPTED = problem(
  "delete-unfinished",
  "The object is still there",
  "Its delete was accepted, and has not finished. It stays in state until a read finds it gone.",
);

const UNCONFIRMED = problem(
  "delete-unfinished",
  "The object may still be there",
  "Its delete was accepted, which does not show that it has finished, and it could not be read back. It stays in " +
    "state until a read finds it gone, so run again with a sign-in that may read it.",
);

function withWayOut(doubt: Diagnostic, { address, deposed }: StoredObject): Diagnostic {
  const purpose = `Once you have seen that nothing is left of it, forget ${deposed ? "all objects at its address" : "it"}`;
  return withNext(doubt, purpose, "state", "rm", formatInstance(address));
}

async function namesOf(provider: Provider, { type, current }: Question, holders: Holders): Promise<string[]> {
  if ("dataSource" in holders) return textsOf((await lookUp(provider, holders, current.value)).found);
  const { objects } = await provider.import(type, { id: holders.importId });
  return objects.flatMap(({ value }) => holders.read(value));
}

/** Adds what holds the object to a failure, where the provider can tell. */
export async function withHolders(client: ProviderClient, question: Question, failure: Failure): Promise<Failure> {
  const { type, current } = question;
  const rule = cloudOf(client.address.source)?.lateDeletes;
  const holders = failure.verdict === "blocked" && isOneOf(rule?.types, type) && rule?.holders(type, current.value);
  const names = holders ? await namesOf(await client.process(), question, holders) : [];
  return rule && names.length > 0 ? { ...failure, hint: client.context.secrets.text(rule.hint(names)) } : failure;
}

/** After a delete that reported success without waiting: why the object is not known to be gone, if it is not. */
export async function whyNotGoneYet(
  client: ProviderClient,
  question: Question,
  record: StoredObject,
): Promise<Failure | undefined> {
  const rule = cloudOf(client.address.source)?.lateDeletes;
  if (!isOneOf(rule?.types, question.type) || isOneOf(rule?.except, question.type)) return undefined;
  const reading = await client.read({ ...question, needsNoProof: true }, "once");
  if (reading.kind === "present") return withHolders(client, question, failureWith("blocked", ACCEPTED));
  if (reading.kind !== "failed") return undefined;
  return { ...reading.failure, diagnostics: [...reading.failure.diagnostics, withWayOut(UNCONFIRMED, record)] };
}

/** Why "gone" would prove nothing after a failed delete of this object: its provider erases its own record first. */
export function doubtAfterFailedDelete(record: StoredObject): Diagnostic | undefined {
  const rule = cloudOf(record.provider.source)?.erasesRecord;
  if (!rule || !isOneOf(rule.types, record.address.type)) return undefined;
  const detail = `The delete of ${keyOf(record)} failed, so it stays in state. ${rule.hint}`;
  return withWayOut(problem("delete-unfinished", "Parts of the object may still be there", detail), record);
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

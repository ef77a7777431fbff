// Has a provider validate an instance's configuration.
import type { AcceptedConfigs } from "../providers/provider.js";
import type { Secrets } from "../secrets/secrets.js";
import { childrenOf, isWhollyKnown } from "../values/inspect.js";
import { markBySchema } from "../values/schema.js";
import { isContainer, type Value } from "../values/value.js";
import { subjectOf, type Desired } from "./proposal.js";

/** A weak secret could be guessed from its digest. */
function holdsSecret(value: Value, secrets: Secrets): boolean {
  if (value.kind === "null") return false;
  if (value.marks !== 0 || (value.kind === "string" && secrets.isIn(value.value))) return true;
  return isContainer(value) && [...childrenOf(value)].some((child) => holdsSecret(child, secrets));
}

/** Learns the configuration's secrets. Gives where its acceptance is remembered, if it may be. */
function prepare({ address, schema, config, client }: Desired): AcceptedConfigs | undefined {
  const { catalog, secrets } = client.context;
  const marked = markBySchema(config, schema.block);
  secrets.learn(marked);
  const accepted = address.mode === "managed" ? catalog.acceptedConfigs?.(client.address.source) : undefined;
  return accepted && isWhollyKnown(config) && !holdsSecret(marked, secrets) ? accepted : undefined;
}

export async function validateDesired(desired: Desired): Promise<void> {
  const { address, config, client } = desired;
  const accepted = prepare(desired);
  const reply = await client.ask(subjectOf(desired), (provider) =>
    provider.validate(address.mode, address.type, config),
  );
  if (reply.diagnostics.length === 0) accepted?.add(address.type, config);
}

/** Whether this binary has had nothing to say about this very configuration before. Learns its secrets. */
export function wasAccepted(desired: Desired): boolean {
  return prepare(desired)?.has(desired.address.type, desired.config) ?? false;
}

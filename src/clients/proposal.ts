// One round of planning with a provider, which both plan and apply make.
import { formatInstance, type InstanceAddress } from "../addresses/instance.js";
import { DiagnosticError, problem } from "../base/diagnostic.js";
import type { Resource } from "../config/model.js";
import { applyIgnoreChanges } from "../providers/contract/ignore-changes.js";
import { assertPlanValid } from "../providers/contract/plan-valid.js";
import { proposedNew } from "../providers/contract/proposed.js";
import type { RemoteObject, ResourceSchema } from "../providers/provider.js";
import type { Secrets } from "../secrets/secrets.js";
import { identical } from "../values/equality.js";
import { isWhollyKnown } from "../values/inspect.js";
import { markedPaths, unmarkDeep } from "../values/marks.js";
import { formatPath, valueAt } from "../values/path.js";
import { markBySchema, type AttributeSchema, type BlockSchema } from "../values/schema.js";
import { nullValue, SENSITIVE, type Path, type Value } from "../values/value.js";
import type { ProviderClient } from "./client.js";
import { withSensitivity } from "./records.js";
import type { Subject } from "./replies.js";

/** One instance of a resource, with its configuration evaluated. */
export type Desired = Readonly<{
  address: InstanceAddress;
  resource: Resource;
  schema: ResourceSchema;
  client: ProviderClient;
  config: Value;
  meta?: Value;
}>;

/** `value` carries its marks. `config` is as the provider was given it, after `ignore_changes`. */
export type Proposal = RemoteObject & Readonly<{ config: Value; replacePaths: readonly Path[]; legacy: boolean }>;

export function subjectOf({ address, resource }: Pick<Desired, "address" | "resource">): Subject {
  return { address: formatInstance(address), body: resource.body, range: resource.range };
}

export function providerBug(summary: string, desired: Desired, found: readonly string[]): DiagnosticError {
  const { address, range } = subjectOf(desired);
  const detail = `${desired.client.providerKey} broke the rules of the protocol, which is a bug in the provider:\n  ${found.join("\n  ")}`;
  return new DiagnosticError([{ ...problem("provider-bug", summary, detail, range), address }]);
}

export async function validateDesired(secrets: Secrets, desired: Desired): Promise<void> {
  const { address, schema, config, client } = desired;
  secrets.learn(markBySchema(config, schema.block));
  await client.ask(subjectOf(desired), (provider) => provider.validate(address.mode, address.type, config));
}

function isWriteOnly(whole: BlockSchema, path: Path): boolean {
  let block: BlockSchema | undefined = whole;
  for (const name of path.filter((step) => typeof step === "string")) {
    const attribute: AttributeSchema | undefined = block?.attributes.get(name);
    if (attribute?.writeOnly) return true;
    block = attribute?.nested?.block ?? block?.blocks.get(name)?.block;
  }
  return false;
}

/** Providers name paths that would force a replacement whether or not they changed. */
function reallyChanged(paths: readonly Path[], prior: Value, planned: Value, block: BlockSchema): Path[] {
  return paths.filter((path) => {
    const [before = nullValue(), after = nullValue()] = [prior, planned].map((one) => valueAt(one, path));
    return isWriteOnly(block, path) || !isWhollyKnown(after) || !identical(before, after);
  });
}

/** `prior.value` is null for a create. */
export async function propose(desired: Desired, prior: RemoteObject): Promise<Proposal> {
  const { address, resource, schema, client, meta } = desired;
  const { block } = schema;
  const { ignoreChanges } = resource;
  const exists = prior.value.kind !== "null";
  const ignores = exists && (ignoreChanges === "all" || ignoreChanges.length > 0);
  const marked = ignores ? applyIgnoreChanges(block, prior.value, desired.config, ignoreChanges) : desired.config;
  const config = unmarkDeep(marked);
  const before = unmarkDeep(prior.value);
  const proposed = proposedNew(block, before, config);
  const subject = subjectOf(desired);
  const request = { type: address.type, prior, proposed, config, meta, address: subject.address };
  const reply = await client.ask(subject, (provider) => provider.plan(request));

  let planned = reply.value;
  const broken = reply.legacy && planned.kind !== "null" ? [] : assertPlanValid(block, before, config, planned);
  if (broken.length > 0) throw providerBug("Provider produced invalid plan", desired, broken);
  // The older SDK may rewrite an ignored value, as when it stores a hash in its place.
  if (reply.legacy && ignores) {
    planned = ignoreChanges === "all" ? before : unmarkDeep(applyIgnoreChanges(block, before, planned, ignoreChanges));
  }
  return {
    value: withSensitivity(planned, markedPaths(marked, SENSITIVE), schema),
    private: reply.private,
    identity: reply.identity,
    config,
    replacePaths: exists ? reallyChanged(reply.replacePaths, before, planned, block) : [],
    legacy: reply.legacy,
  };
}

export function sameSensitivity(a: Value, b: Value): boolean {
  const [left = [], right = []] = [a, b].map((value) => markedPaths(value, SENSITIVE).map(formatPath));
  return left.length === right.length && left.every((path, index) => path === right[index]);
}

// Plans the delete of one object, or that it is forgotten.
import type { ProviderAddress } from "../../addresses/provider.js";
import { DiagnosticError, problem } from "../../base/diagnostic.js";
import type { RunContext } from "../../evaluate/context.js";
import { providerDeclaration } from "../../evaluate/provider-settings.js";
import { priorMeta } from "../../prior/meta.js";
import type { PriorReader } from "../../prior/reader.js";
import type { PriorObject } from "../../prior/refresh.js";
import { declarationOf } from "../../prior/state-index.js";
import { destroyProvisioners } from "../../references/removals.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { nullValue } from "../../values/value.js";
import type { ActionReason, Change, Need } from "../plan.js";

const NONE: readonly never[] = [];

const PROVISIONED = { create: false, destroy: true };

const OUT_OF_REACH = problem(
  "unreachable",
  "Objects cannot be reached",
  "They may be alive, and this plan does not delete what holds them, so nothing was changed. Run again when the " +
    "endpoint answers. If it is gone for good, take its objects out of state with `rewild state rm`.",
);

/** What becomes of the objects that a provider's endpoint comes from, when none of them stays. */
export type LostEndpoint = Readonly<{
  /** The changes that delete them, by key. Empty when they are gone already. */
  deletes: readonly string[];
  newFirst: boolean;
}>;

export type EndpointChange = (provider: ProviderAddress) => Promise<LostEndpoint | undefined>;

export function providerNeeds(context: RunContext, provider: ProviderAddress): readonly Need[] {
  const declared = providerDeclaration(context, provider);
  return declared ? context.needs.of(declared.node) : NONE;
}

/** An object that cannot be reached is given up only with whatever holds it. */
export async function goesWith(prior: PriorObject, fate: EndpointChange): Promise<readonly string[] | undefined> {
  if (!prior.unreachable) return undefined;
  const lost = await fate(prior.object.provider);
  if (!lost) throw new DiagnosticError([...prior.unreachable.diagnostics, OUT_OF_REACH]);
  return lost.deletes;
}

async function plannedPrivate(
  { context, clients }: PriorReader,
  { object, schema, value }: PriorObject,
): Promise<string | undefined> {
  if (!context.schemas.get(object.provider.source)?.plansDestroy) return undefined;
  const client = await clients.before(object.provider);
  const { type } = object.address;
  const nothing = nullValue(schema.block.type);
  const prior = { value, private: object.private, identity: object.identity };
  const subject = { address: keyOf(object), range: declarationOf(context, object.address)?.resource.range };
  const meta = await priorMeta({ context, clients }, object.address, object.provider.source);
  const reply = await context.concurrency.run(client.providerKey, { sort: `delete ${type}`, first: true }, () =>
    client.ask(subject, (provider) => provider.plan({ type, prior, proposed: nothing, config: nothing, meta })),
  );
  return reply.private;
}

/** Undefined when the object is gone already. */
export async function planDelete(
  reader: PriorReader,
  stored: StoredObject,
  fate: EndpointChange,
  reason?: ActionReason,
): Promise<Change | undefined> {
  const { context, refresher } = reader;
  const forgets = reader.forgets(stored);
  const prior = await (forgets ? refresher.recorded(stored) : refresher.refresh(stored));
  const { object, schema, value } = prior;
  if (value.kind === "null") return undefined;
  const key = keyOf(object);
  const declared = declarationOf(context, object.address);
  const holders = prior.unreachable && (await goesWith(prior, fate));
  return {
    key,
    address: object.address,
    deposed: object.deposed,
    previousAddress: reader.previous.get(key),
    provider: object.provider,
    schema,
    action: forgets ? "forget" : "delete",
    reason,
    before: value,
    after: nullValue(schema.block.type),
    prior: object,
    plannedPrivate: forgets || holders ? undefined : await plannedPrivate(reader, prior),
    replacePaths: NONE,
    createBeforeDestroy: object.createBeforeDestroy,
    needs: declared ? context.needs.of(declared.node) : NONE,
    dependsOn: declared ? context.needs.stated(declared.node) : NONE,
    providerNeeds: providerNeeds(context, object.provider),
    goesWith: holders,
    provisioned: destroyProvisioners(context, object.address).provisioners.length > 0 ? PROVISIONED : undefined,
    range: declared?.resource.range,
  };
}

// Plans the delete of one object, or that it is forgotten.
import type { ProviderAddress } from "../addresses/provider.js";
import { DiagnosticError, problem } from "../diagnostics/diagnostic.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { nullValue } from "../values/value.js";
import { priorMeta } from "./access/meta.js";
import { providerDeclaration } from "./access/settings.js";
import type { RunContext } from "./context.js";
import type { Groundwork } from "./groundwork.js";
import type { ActionReason, Change, Need } from "./plan.js";
import type { Prior } from "./refresh.js";
import { destroyProvisioners } from "./removals.js";
import { declarationOf } from "./state-index.js";

const NONE: readonly never[] = [];

const PROVISIONED = { create: false, destroy: true };

const OUT_OF_REACH = problem(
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

export type EndpointFate = (provider: ProviderAddress) => Promise<LostEndpoint | undefined>;

export function providerNeeds(context: RunContext, provider: ProviderAddress): readonly Need[] {
  const declared = providerDeclaration(context, provider);
  return declared ? context.needs.of(declared.node) : NONE;
}

/** An object that cannot be reached is given up only with whatever holds it. */
export async function goesWith(prior: Prior, fate: EndpointFate): Promise<readonly string[] | undefined> {
  if (!prior.unreachable) return undefined;
  const lost = await fate(prior.object.provider);
  if (!lost) throw new DiagnosticError([...prior.unreachable.diagnostics, OUT_OF_REACH]);
  return lost.deletes;
}

async function plannedPrivate(
  { context, access }: Groundwork,
  { object, schema, value }: Prior,
): Promise<string | undefined> {
  if (!context.schemas.get(object.provider.source)?.plansDestroy) return undefined;
  const connection = await access.before(object.provider);
  const { type } = object.address;
  const nothing = nullValue(schema.block.type);
  const prior = { value, private: object.private, identity: object.identity };
  const subject = { address: keyOf(object), range: declarationOf(context, object.address)?.resource.range };
  const meta = await priorMeta({ context, access }, object.address, object.provider.source);
  const reply = await context.concurrency.run(connection.lane, { sort: `delete ${type}`, first: true }, () =>
    connection.ask(subject, (provider) => provider.plan({ type, prior, proposed: nothing, config: nothing, meta })),
  );
  return reply.private;
}

/** Undefined when the object is gone already. */
export async function planDelete(
  ground: Groundwork,
  stored: StoredObject,
  fate: EndpointFate,
  reason?: ActionReason,
): Promise<Change | undefined> {
  const { context, refresher } = ground;
  const forgets = ground.forgets(stored);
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
    previousAddress: ground.previous.get(key),
    provider: object.provider,
    schema,
    action: forgets ? "forget" : "delete",
    reason,
    before: value,
    after: nullValue(schema.block.type),
    prior: object,
    plannedPrivate: forgets || holders ? undefined : await plannedPrivate(ground, prior),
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

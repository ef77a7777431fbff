// Plans the delete of one object, or that it is forgotten.
import { formatResource } from "../../addresses/instance.js";
import type { ProviderAddress } from "../../addresses/provider.js";
import { problem, raise, warning, withNext } from "../../base/diagnostic.js";
import { ignoreErrors, settleAll } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import type { ProviderClient } from "../../clients/client.js";
import { textOfFailure } from "../../clients/replies.js";
import type { PriorReader } from "../../prior/reader.js";
import type { PriorObject } from "../../prior/refresh.js";
import { serversOf } from "../../prior/servers.js";
import { destroyProvisioners } from "../../references/removals.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { nullValue } from "../../values/value.js";
import { planAroundDelete } from "../actions/triggered.js";
import { tiesOf, type ActionReason, type Change } from "../plan.js";

const NONE: readonly never[] = [];

const PROVISIONED = { create: false, destroy: true };

const OUT_OF_REACH = withNext(
  problem(
    "unreachable",
    "Objects cannot be reached",
    "They may be alive, and this plan does not delete what holds them, so nothing was changed. Run again when the " +
      "endpoint answers.",
  ),
  "If it is gone for good, take each of its objects out of state",
  "state",
  "rm",
  "ADDRESS",
);

/** What becomes of the objects that a provider's endpoint comes from, when none of them stays. */
export type LostEndpoint = Readonly<{
  /** The changes that delete them, by key. Empty when they are gone already. */
  deletes: readonly string[];
  newFirst: boolean;
}>;

export type EndpointChange = (provider: ProviderAddress) => Promise<LostEndpoint | undefined>;

/** An object that cannot be reached is given up only with whatever holds it. */
export async function goesWith(
  prior: PriorObject,
  endpointChange: EndpointChange,
): Promise<readonly string[] | undefined> {
  const { doubt, object } = prior;
  if (doubt?.kind !== "failed") return undefined;
  const lost = await endpointChange(object.provider);
  if (!lost) raise(...doubt.failure.diagnostics, OUT_OF_REACH);
  return lost.deletes;
}

/**
 * A replacement of a server that ends half-way leaves deposed objects on the deposed server, while their provider
 * finds their successors on the new one. Gives the deletes that take such an object along.
 */
async function formerServers(reader: PriorReader, { doubt, object }: PriorObject): Promise<string[] | undefined> {
  if (doubt?.kind !== "other-object" || !object.deposed) return undefined;
  const current = (await serversOf(reader.clients, object.provider)).flatMap(
    (key) => reader.state.objects.get(key) ?? [],
  );
  const former = current.flatMap(({ address }) =>
    reader.index.objectsOf(formatResource(address)).filter((one) => one.deposed && one.address.key === address.key),
  );
  const stays = (one: StoredObject): boolean =>
    !reader.covers(one) || reader.forgets(one) || !!reader.neverDeletes(one);
  if (former.length === 0 || former.some(stays)) return undefined;
  const priors = await settleAll(former.map((one) => reader.refresher.refresh(one)));
  return priors.flatMap((prior) => (prior.value.kind === "null" ? [] : keyOf(prior.object)));
}

export async function plannedPrivate(
  { context, clients }: PriorReader,
  { object, schema, value }: Pick<PriorObject, "object" | "schema" | "value">,
): Promise<string | undefined> {
  if (!context.schemas.loaded.get(object.provider.source)?.plansDestroy) return undefined;
  const client = await clients.before(object.provider);
  const { type } = object.address;
  const nothing = nullValue(schema.block.type);
  const prior = { value, private: object.private, identity: object.identity };
  const subject = { address: keyOf(object), range: context.graph.declarationOf(object.address)?.resource.range };
  const meta = await clients.meta(object.address, object.provider.source);
  const reply = await client.limited({ sort: `delete ${type}`, first: true }, () =>
    client.ask(subject, (provider) => provider.plan({ type, prior, proposed: nothing, config: nothing, meta })),
  );
  return reply.private;
}

// A record that cannot be read holds back only itself and what it needs, as long as the fault lies with that record.

/** How a provider does with all its objects that the plan covers. */
type Showing = "reads some" | "has only one" | "reads none";

const showings = new WeakMap<ProviderClient, Promise<Showing>>();

async function showingOf({ index, covers, refresher }: PriorReader, provider: ProviderAddress): Promise<Showing> {
  const objects = index.usersOf(provider).filter((object) => object.address.mode === "managed" && covers(object));
  for (const object of objects) {
    const prior = await refresher.examined(object).catch(ignoreErrors);
    if (prior && !prior.doubt) return "reads some";
  }
  return objects.length === 1 ? "has only one" : "reads none";
}

/** Why the object cannot be read, if the plan can go on without it. A provider that reads nothing stops the plan. */
async function whyUnread(reader: PriorReader, { doubt, object }: PriorObject): Promise<string | undefined> {
  if (doubt?.kind !== "failed" || ["unreachable", "expired"].includes(doubt.failure.verdict)) return undefined;
  const client = await reader.clients.before(object.provider);
  if (!client.ready) return undefined;
  const showing = await getOrCreate(showings, client, () => showingOf(reader, object.provider));
  // With nothing to compare, only the kind of error shows that the sign-in is not at fault.
  if (showing === "reads none" || (showing === "has only one" && doubt.failure.verdict !== "unknown")) return undefined;
  // The fault may lie in this process, as when its sign-in has ended. The deletes get a new one, as a saved plan's do.
  reader.clients.pool.stopSharing(client);
  const why = textOfFailure(doubt.failure);
  const detail = `${keyOf(object)} stays in state, with all that it needs. The rest is deleted.\n\n${why}`;
  reader.context.diagnostics.warnOnce(warning("provider-error", "An object cannot be read", detail));
  return why;
}

/** Undefined when the object is gone already. */
export async function planDelete(
  reader: PriorReader,
  stored: StoredObject,
  endpointChange: EndpointChange,
  reason?: ActionReason,
): Promise<Change | undefined> {
  const { context, refresher } = reader;
  const forgets = reader.forgets(stored);
  const examined = forgets ? undefined : await refresher.examined(stored);
  const unread = examined?.doubt && (await whyUnread(reader, examined));
  const former = examined?.doubt && (await formerServers(reader, examined));
  const isAsRecorded = forgets || unread !== undefined || former !== undefined;
  const prior = await (isAsRecorded ? refresher.recorded(stored) : refresher.refresh(stored));
  const { object, schema, value } = prior;
  if (value.kind === "null") return undefined;
  const key = keyOf(object);
  const holders = former ?? (prior.doubt && (await goesWith(prior, endpointChange)));
  const keptBy = reader.neverDeletes(object);
  const ending =
    forgets || (keptBy && !holders)
      ? ({ action: "forget" } as const)
      : ({
          action: "delete",
          goesWith: holders,
          unread,
          invocations:
            unread === undefined
              ? await planAroundDelete(reader.clients, { address: object.address, before: value, goesWith: holders })
              : undefined,
          plannedPrivate: holders || unread !== undefined ? undefined : await plannedPrivate(reader, prior),
        } as const);
  return {
    key,
    address: object.address,
    deposed: object.deposed,
    previousAddress: reader.previous.get(key),
    provider: object.provider,
    schema,
    reason: keptBy && !forgets ? `forgot_because_lifecycle_destroy_in_${keptBy}` : reason,
    before: value,
    after: nullValue(schema.block.type),
    prior: object,
    replacePaths: NONE,
    createBeforeDestroy: object.createBeforeDestroy,
    provisioned: destroyProvisioners(context.graph, object.address).provisioners.length > 0 ? PROVISIONED : undefined,
    ...ending,
    ...tiesOf(context.graph, object.address, object.provider),
  };
}

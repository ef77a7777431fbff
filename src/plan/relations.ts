// What lies inside what among a plan's objects, and which new objects take the place of old ones.
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { ignoreErrors } from "../base/errors.js";
import { isOneOf } from "../clouds/attributes.js";
import type { Containment, Holding } from "../clouds/relations.js";
import {
  keysOf,
  matchRules,
  relationsOf,
  takenName,
  type Relatable,
  type RuleMatch,
} from "../clouds/rules/relations.js";
import type { ProviderClients } from "../prior/clients.js";
import { isWhollyKnown } from "../values/inspect.js";
import type { IndexedObject } from "./objects.js";
import { actsOnDelete, creates, isDeleting, type Change, type DeletingChange } from "./plan.js";

/** Several containers stand together only where state has more than one of that name. */
export type Contained<T = IndexedObject> = Readonly<{
  rule: Containment;
  key: string;
  containers: readonly T[];
  contents: readonly T[];
}>;

export function containments<T extends Relatable>(objects: readonly T[]): Contained<T>[] {
  return matchRules(
    objects,
    ({ contains }) => contains,
    ({ containers, contents }) => [containers, contents],
  ).map(({ rule, key, anchors, others }) => ({ rule, key, containers: anchors, contents: others }));
}

export function holdings(priors: readonly IndexedObject[]): RuleMatch<Holding, IndexedObject>[] {
  return matchRules(
    priors,
    ({ holds }) => holds,
    ({ held, holders }) => [held, holders],
  );
}

export const asPlanned = (change: Change): Relatable & Readonly<{ change: Change }> => ({
  provider: change.provider,
  address: change.address,
  value: change.after,
  change,
});

/** Whether the change sends a delete after which the object is no more. */
export function removes(change: Change | undefined): change is DeletingChange {
  return change !== undefined && isDeleting(change) && !change.goesWith && !change.leftAlive;
}

export const isSameProvider = (a: ProviderAddress, b: ProviderAddress): boolean =>
  a === b || formatProvider(a) === formatProvider(b);

/** Whether two provider configurations are known to reach one service, so that equal names mean one object. */
export async function isSameService(
  clients: ProviderClients,
  a: ProviderAddress,
  b: ProviderAddress,
): Promise<boolean> {
  const serviceOf = relationsOf(a.source)?.serviceOf;
  if (!serviceOf || isSameProvider(a, b)) return true;
  const [first, second] = await Promise.all(
    [a, b].map(async (provider) => {
      const client = await clients.before(provider).catch(ignoreErrors);
      return client && isWhollyKnown(client.settings) ? serviceOf(client.settings) : undefined;
    }),
  );
  return first !== undefined && first === second;
}

/** Finds the change that makes an object anew under the name that it has now. */
export function successors(changes: readonly Change[]): (old: IndexedObject) => Change | undefined {
  let byName: Map<string, Change> | undefined;
  const keyOf = (object: Relatable): string | undefined => {
    const taken = takenName(object);
    return taken && `${formatProvider(object.provider)} ${taken.name}`;
  };
  return (old) => {
    byName ??= new Map(
      changes.flatMap((change) => {
        const key = creates(change.action) ? keyOf(asPlanned(change)) : undefined;
        return key === undefined ? [] : [[key, change] as const];
      }),
    );
    return byName.get(keyOf(old) ?? "");
  };
}

/** An object that the plan leaves alive, in a container that it deletes. */
export type Stranded = Readonly<{ rule: Containment; container: IndexedObject; content: IndexedObject }>;

function staysInside({ rule, key }: Contained, { change }: IndexedObject): boolean {
  if (change?.action === "update") return keysOf(rule.contents, asPlanned(change)).includes(key);
  return !change || !isDeleting(change);
}

export async function findStranded(clients: ProviderClients, priors: readonly IndexedObject[]): Promise<Stranded[]> {
  const stranded: Stranded[] = [];
  for (const group of containments(priors)) {
    const { rule, containers, contents } = group;
    const staying = contents.filter((content) => staysInside(group, content));
    for (const container of staying.length > 0 ? containers : []) {
      if (!removes(container.change) || hasStayingTwin(container, containers)) continue;
      for (const content of staying) {
        if (await isSameService(clients, container.provider, content.provider)) {
          stranded.push({ rule, container, content });
        }
      }
    }
  }
  return stranded;
}

/** Where another record of the same container stays, this one's delete only drops its record. */
function hasStayingTwin({ provider }: IndexedObject, namesakes: readonly IndexedObject[]): boolean {
  return namesakes.some(
    ({ change, provider: other }) => !(change && isDeleting(change)) && isSameProvider(provider, other),
  );
}

/** The container that a shield goes with, instead of before it. A provisioner or an action must find its object still there. */
export function shieldedBy({ rule, containers }: Contained, content: IndexedObject): IndexedObject | undefined {
  if (!isOneOf(rule.shields, content.address.type) || (content.change && actsOnDelete(content.change)))
    return undefined;
  return containers.find(
    ({ change, provider }) =>
      removes(change) && change.action !== "create-then-delete" && isSameProvider(provider, content.provider),
  );
}

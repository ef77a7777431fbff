// `-target` and `-exclude` in a destroy: a target takes along what depends on it, and an exclusion keeps what it needs.
import { formatConfigResource, formatInstance, formatModule, modulePath } from "../addresses/instance.js";
import { fail } from "../diagnostics/diagnostic.js";
import type { StoredObject } from "../state/state.js";
import { providerDeclaration } from "./access/settings.js";
import type { Groundwork } from "./groundwork.js";
import { remember } from "./remember.js";
import { isWhole, matches, warnOfUnmatched, type Scoping } from "./selection.js";
import { declarationOf } from "./state-index.js";
import { listSome } from "./wording.js";

/** Objects that are handed out once each, grouped by their module as configured and then by its instance. */
class Pool {
  readonly #byModule = new Map<string, Map<string, StoredObject[]>>();

  add(object: StoredObject): void {
    const { module } = object.address;
    const instances = remember(this.#byModule, modulePath(module).join(), () => new Map());
    remember(instances, formatModule(module), () => []).push(object);
  }

  /** Instances of one module do not depend on each other, so those in the siblings of `from`'s stay. */
  take({ address: { module } }: StoredObject): StoredObject[] {
    const [ownModule, ownInstance] = [modulePath(module).join(), formatModule(module)];
    return [...this.#byModule].flatMap(([name, instances]) => {
      if (name !== ownModule) {
        this.#byModule.delete(name);
        return [...instances.values()].flat();
      }
      const own = instances.get(ownInstance) ?? [];
      instances.delete(ownInstance);
      return own;
    });
  }
}

/** The resources that state records, and those that today's block and its provider's settings refer to. */
function dependenciesOf({ context, index }: Groundwork, object: StoredObject): Set<string> {
  const declared = [declarationOf(context, object.address), providerDeclaration(context, index.providerOf(object))];
  const written = declared.flatMap((one) => (one ? context.needs.addresses(one.node) : []));
  return new Set([...object.dependencies, ...written]);
}

/** Moves come first, so the address that `state list` shows would miss its object, or name another. */
function refuseFormerAddresses({ previous, state }: Groundwork, { targets, excludes }: Scoping): void {
  const moves = [...previous].flatMap(([key, from]) => {
    const to = state.objects.get(key)?.address ?? from;
    const named = [...targets, ...excludes];
    return matches(named, from) && !matches(named, to) ? `${formatInstance(from)} is now ${formatInstance(to)}` : [];
  });
  if (moves.length === 0) return;
  const detail = `Objects that are named have moved. Name them by their new addresses:\n${listSome(moves)}`;
  fail("Moved resource instances excluded by targeting", detail);
}

/** The objects that the destroy covers. */
export function selectForDestroy(ground: Groundwork, scoping: Scoping): StoredObject[] {
  const objects = [...ground.state.objects.values()];
  if (isWhole(scoping)) return objects;
  refuseFormerAddresses(ground, scoping);
  const addresses = objects.map(({ address }) => address);
  warnOfUnmatched(ground.context, scoping, [...addresses, ...ground.previous.values()]);

  const isTargeted = scoping.targets.length > 0;
  const resourceOf = ({ address }: StoredObject): Iterable<string> => [formatConfigResource(address)];
  const needsOf = (object: StoredObject): Iterable<string> => dependenciesOf(ground, object);
  const [leadsTo, isFoundBy] = isTargeted ? [resourceOf, needsOf] : [needsOf, resourceOf];
  const pools = new Map<string, Pool>();
  for (const object of objects) {
    for (const resource of isFoundBy(object)) remember(pools, resource, () => new Pool()).add(object);
  }
  const named = isTargeted ? scoping.targets : scoping.excludes;
  const reached = new Set(objects.filter(({ address }) => matches(named, address)));
  for (const from of reached) {
    for (const resource of leadsTo(from)) for (const other of pools.get(resource)?.take(from) ?? []) reached.add(other);
  }
  return objects.filter((object) => reached.has(object) === isTargeted);
}

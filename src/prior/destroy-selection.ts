// `-target` and `-exclude` in a destroy: a target takes along what depends on it, and an exclusion keeps what it needs.
import { formatConfigResource, formatInstance, formatModule, modulePath } from "../addresses/instance.js";
import { fail } from "../base/diagnostic.js";
import { append, getOrCreate } from "../base/maps.js";
import { listSome } from "../base/wording.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import type { StoredObject } from "../state/state.js";
import type { MovedState } from "./reader.js";
import { matches, warnOfUnmatched, type Targeting } from "./selection.js";

/** Objects that are handed out once each, grouped by their module as configured and then by its instance. */
class Pool {
  readonly #byModule = new Map<string, Map<string, StoredObject[]>>();

  add(object: StoredObject): void {
    const { module } = object.address;
    const instances = getOrCreate(this.#byModule, modulePath(module).join(), () => new Map());
    append(instances, formatModule(module), object);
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
function dependenciesOf(context: EvalContext, { index }: MovedState, object: StoredObject): Set<string> {
  const declared = [
    context.graph.declarationOf(object.address),
    context.graph.providerDeclaration(index.providerOf(object)),
  ];
  const written = declared.flatMap((one) => (one ? context.graph.needs.addresses(one.node) : []));
  return new Set([...object.dependencies, ...written]);
}

/** Moves come first, so the address that `state list` shows would miss its object, or name another. */
function refuseFormerAddresses({ previous, state }: MovedState, { targets, excludes }: Targeting): void {
  const moves = [...previous].flatMap(([key, from]) => {
    const to = state.objects.get(key)?.address ?? from;
    const named = [...targets, ...excludes];
    return matches(named, from) && !matches(named, to) ? `${formatInstance(from)} is now ${formatInstance(to)}` : [];
  });
  if (moves.length === 0) return;
  const detail = `Objects that are named have moved. Name them by their new addresses:\n${listSome(moves)}`;
  fail("invalid-move", "Moved resource instances excluded by targeting", detail);
}

/** The objects that the destroy covers. */
export function selectForDestroy(context: EvalContext, moved: MovedState, targeting: Targeting): StoredObject[] {
  const objects = [...moved.state.objects.values()];
  refuseFormerAddresses(moved, targeting);
  const addresses = objects.map(({ address }) => address);
  warnOfUnmatched(context, targeting, [...addresses, ...moved.previous.values()]);

  const isTargeted = targeting.targets.length > 0;
  const resourceOf = ({ address }: StoredObject): Iterable<string> => [formatConfigResource(address)];
  const needsOf = (object: StoredObject): Iterable<string> => dependenciesOf(context, moved, object);
  const [leadsTo, isFoundBy] = isTargeted ? [resourceOf, needsOf] : [needsOf, resourceOf];
  const pools = new Map<string, Pool>();
  for (const object of objects) {
    for (const resource of isFoundBy(object)) getOrCreate(pools, resource, () => new Pool()).add(object);
  }
  const named = isTargeted ? targeting.targets : targeting.excludes;
  const reached = new Set(objects.filter(({ address }) => matches(named, address)));
  for (const from of reached) {
    for (const resource of leadsTo(from)) for (const other of pools.get(resource)?.take(from) ?? []) reached.add(other);
  }
  return objects.filter((object) => reached.has(object) === isTargeted);
}

import { compareInstances, formatInstance, type InstanceAddress } from "../../addresses/instance.js";
import { targetContains, type Target } from "../../addresses/target.js";
import { fail } from "../../base/diagnostic.js";
import { parseTarget } from "../../lang/parse-address.js";
import { noState, readState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import type { State, StoredObject } from "../../state/state.js";

export type ListStateOptions = StackOptions &
  Readonly<{
    /** Modules, resources or instances. Default: everything. */
    addresses?: readonly string[];
    /** Only objects whose `id` attribute is this. */
    id?: string;
  }>;

/** The objects, deposed ones included, that an address takes in. */
export function objectsAt(state: State, target: Target): StoredObject[] {
  return [...state.objects.values()].filter(({ address }) => targetContains(target, address));
}

/** Each instance once, in the order of `state list`. */
export function instanceNames(objects: readonly Pick<StoredObject, "address">[]): string[] {
  const addresses: InstanceAddress[] = objects.map(({ address }) => address);
  return [...new Set(addresses.sort(compareInstances).map(formatInstance))];
}

function idOf({ attributes, attributesFlat }: StoredObject): unknown {
  return attributes ? (JSON.parse(attributes) as { id?: unknown } | null)?.id : attributesFlat?.id;
}

function kindOf({ resource, key }: Target): string {
  if (!resource) return "module";
  return key === undefined ? "resource" : "resource instance";
}

/** A group for each address that is given. */
async function chosenObjects(request: Request<ListStateOptions>): Promise<StoredObject[][]> {
  const { addresses = [], id } = request;
  const targets = addresses.map((text) => ({ text, target: parseTarget(text) }));
  const state = (await readState(openStack(request))) ?? noState();
  const chosen = targets.map(({ text, target }) => {
    const found = objectsAt(state, target);
    return found.length > 0
      ? found
      : fail("no-such-object", `Unknown ${kindOf(target)}`, `State holds nothing at ${text}.`);
  });
  const groups = targets.length > 0 ? chosen : [[...state.objects.values()]];
  const hasId = (object: StoredObject): boolean => !id || (!object.deposed && idOf(object) === id);
  return groups.map((objects) => objects.filter(hasId));
}

export async function listState(request: Request<ListStateOptions>): Promise<{ addresses: string[] }> {
  return { addresses: (await chosenObjects(request)).flatMap(instanceNames) };
}

/** Each identity as JSON text, by its object's address. */
export type Identities = Readonly<{ identities: ReadonlyMap<string, string> }>;

export async function listIdentities(request: Request<ListStateOptions>): Promise<Identities> {
  const objects = (await chosenObjects(request)).flat().sort((a, b) => compareInstances(a.address, b.address));
  const entries = objects.flatMap(({ address, deposed, identity }) =>
    identity && !deposed ? [[formatInstance(address), identity.json] as const] : [],
  );
  return { identities: new Map(entries) };
}

// A partial plan can delete a cluster and leave out what lives in it.
import { formatConfigResource } from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { problem, withNext, type Diagnostic } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import { listSome } from "../../base/wording.js";
import { endpointSources } from "../../prior/endpoint-sources.js";
import type { PriorReader } from "../../prior/reader.js";
import { isWhole, type Targeting } from "../../prior/selection.js";
import { serversOf } from "../../prior/servers.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { deletes, type Change } from "../plan.js";
import { isProtected } from "./protections.js";

/** An error where such objects are excluded or protected. `-target` may pass over the others, with a warning. */
export async function findLeftInside(
  reader: PriorReader,
  changes: readonly Change[],
  targeting: Targeting,
): Promise<Diagnostic[]> {
  const doomed = changes.filter(({ action, deposed }) => deletes(action) && !deposed);
  if (isWhole(targeting) || doomed.length === 0) return [];
  const keys = new Set(doomed.map(({ key }) => key));
  const resources = new Set(doomed.map(({ address }) => formatConfigResource(address)));
  const leftOut = new Map<string, { provider: ProviderAddress; objects: StoredObject[] }>();
  for (const object of reader.managed) {
    if (reader.covers(object) || reader.forgets(object)) continue;
    const provider = reader.index.providerOf(object);
    getOrCreate(leftOut, formatProvider(provider), () => ({ provider, objects: [] })).objects.push(object);
  }

  const found: Diagnostic[] = [];
  for (const { provider, objects } of leftOut.values()) {
    if (!reader.context.graph.needs.ofProvider(provider).some(({ resource }) => resources.has(resource))) continue;
    // Whatever the endpoint comes from may be the server, and in doubt its delete is held up.
    const servers = await serversOf(reader.clients, provider);
    const sources = servers.length > 0 ? servers : (await endpointSources(reader.clients, provider)).map(keyOf);
    if (sources.length === 0 || !sources.every((key) => keys.has(key))) continue;
    const protections = await Promise.all(objects.map((object) => isProtected(reader, object)));
    const stops = targeting.excludes.length > 0 || protections.includes(true);
    const names = objects.map((object, at) => `${keyOf(object)}${protections[at] ? " (prevent_destroy)" : ""}`);
    const detail =
      `The plan deletes ${sources.join(" and ")}, and leaves out these objects, which would go with it:\n` +
      `${listSome(names)}\n\n` +
      (stops
        ? "Nothing was changed. Leave that out of the plan too, or take them in."
        : "They stay in state. Target them too to have them deleted first.");
    const left = problem("left-inside", "Objects would go with what holds them", detail);
    const purpose = "Or take each out of state afterwards";
    found.push(stops ? left : withNext({ ...left, severity: "warning" }, purpose, "state", "rm", "ADDRESS"));
  }
  return found;
}

// A partial plan can delete a cluster and leave out what lives in it.
import { formatConfigResource } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { problem, type Diagnostic } from "../diagnostics/diagnostic.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { providerNeeds } from "./deletes.js";
import { endpointSources } from "./endpoint-sources.js";
import type { Groundwork } from "./groundwork.js";
import { deletes, type Change } from "./plan.js";
import { isProtected } from "./protections.js";
import { remember } from "./remember.js";
import { isWhole, type Scoping } from "./selection.js";
import { listSome } from "./wording.js";

/** An error where such objects are excluded or protected. `-target` may pass over the others, with a warning. */
export async function findLeftInside(
  ground: Groundwork,
  changes: readonly Change[],
  scoping: Scoping,
): Promise<Diagnostic[]> {
  const doomed = changes.filter(({ action, deposed }) => deletes(action) && !deposed);
  if (isWhole(scoping) || doomed.length === 0) return [];
  const keys = new Set(doomed.map(({ key }) => key));
  const resources = new Set(doomed.map(({ address }) => formatConfigResource(address)));
  const leftOut = new Map<string, { provider: ProviderAddress; objects: StoredObject[] }>();
  for (const object of ground.managed) {
    if (ground.covers(object) || ground.forgets(object)) continue;
    const provider = ground.index.providerOf(object);
    remember(leftOut, formatProvider(provider), () => ({ provider, objects: [] })).objects.push(object);
  }

  const found: Diagnostic[] = [];
  for (const { provider, objects } of leftOut.values()) {
    if (!providerNeeds(ground.context, provider).some(({ resource }) => resources.has(resource))) continue;
    const sources = await endpointSources(ground, provider);
    if (sources.length === 0 || !sources.every((key) => keys.has(key))) continue;
    const protections = await Promise.all(objects.map((object) => isProtected(ground, object)));
    const stops = scoping.excludes.length > 0 || protections.includes(true);
    const names = objects.map((object, at) => `${keyOf(object)}${protections[at] ? " (prevent_destroy)" : ""}`);
    const detail =
      `The plan deletes ${sources.join(" and ")}, and leaves out these objects, which would go with it:\n` +
      `${listSome(names)}\n\n` +
      (stops
        ? "Nothing was changed. Leave that out of the plan too, or take them in."
        : "They stay in state. Target them too, or remove them afterwards with `rewild state rm`.");
    found.push({ ...problem("Objects would go with what holds them", detail), severity: stops ? "error" : "warning" });
  }
  return found;
}

import { reachable } from "../../base/graphs.js";
import { append } from "../../base/maps.js";
import { canCoexist } from "../../clouds/rules/ids.js";
import { relationsOf } from "../../clouds/rules/relations.js";
import { IdIndex } from "../ids.js";
import { priorObjects, ResourceIndex, type IndexedObject, type Instances } from "../objects.js";
import type { Change, Plan } from "../plan.js";

type Vertex = IndexedObject | Instances<IndexedObject>;

/** Deleting the old one last would undo what it shares with the new one, whatever `create_before_destroy` says. */
function oldFirstIfOverlapping(change: Change): Change {
  const overlap = change.action === "create-then-delete" && relationsOf(change.provider.source)?.overlap;
  if (!overlap || change.goesWith || change.reason === "replace_because_endpoint_replaced") return change;
  const undone = new Set(overlap.undoes(change.address.type, change.before));
  if (!overlap.needs(change.address.type, change.after).some((key) => undone.has(key))) return change;
  return { ...change, action: "delete-then-create", newFirstBecause: undefined };
}

/**
 * Makes a held object's replacement before deleting it, so that its holder can move across, where both are known
 * to be able to exist at once and nothing that it depends on is left to be replaced delete-first.
 */
export function chooseReplacementOrders(given: Plan): Plan {
  const plan = { ...given, changes: given.changes.map(oldFirstIfOverlapping) };
  const coexisting = new Map<Change, string>();
  for (const change of plan.changes) {
    if (change.action !== "delete-then-create" || change.goesWith) continue;
    const reason = canCoexist(change.provider.source, change.address.type, change.before, change.after);
    if (reason) coexisting.set(change, reason);
  }
  if (coexisting.size === 0) return plan;

  const priors = priorObjects(plan);
  const ids = new IdIndex(priors);
  const holders = new Map<IndexedObject, IndexedObject>();
  const wanted = new Map<IndexedObject, IndexedObject>();
  for (const holder of priors) {
    for (const { held } of ids.heldBy(holder)) holders.set(held, holder);
    if (holder.change?.action !== "update") continue;
    for (const { held } of ids.droppedBy(holder, holder.change.after)) wanted.set(held, holder);
  }

  const replaced = new Set(priors.filter(({ change }) => change?.action === "delete-then-create"));
  const { dependencies, dependants } = relate(replaced, ids);
  const unfit = [...replaced].filter((prior) => !holders.has(prior) || !(prior.change && coexisting.has(prior.change)));
  const deleteFirst = reachable<Vertex>(unfit, (vertex) => dependants.get(vertex));
  const starts = [...wanted.keys()].filter((prior) => replaced.has(prior) && !deleteFirst.has(prior));
  const newFirst = reachable<Vertex>(starts, (vertex) => dependencies.get(vertex));

  const reordered = new Map<Change, Change>();
  for (const prior of replaced) {
    const { change } = prior;
    const holder = wanted.get(prior) ?? holders.get(prior);
    if (change?.action !== "delete-then-create" || !holder || !newFirst.has(prior)) continue;
    const newFirstBecause = `${holder.key} holds it, and ${coexisting.get(change)}`;
    reordered.set(change, { ...change, action: "create-then-delete", newFirstBecause });
  }
  return { ...plan, changes: plan.changes.map((change) => reordered.get(change) ?? change) };
}

/** How the replaced objects depend on each other, with a vertex for each resource so that it stays linear. */
function relate(
  replaced: ReadonlySet<IndexedObject>,
  ids: IdIndex<IndexedObject>,
): Record<"dependencies" | "dependants", Map<Vertex, Vertex[]>> {
  const dependencies = new Map<Vertex, Vertex[]>();
  const dependants = new Map<Vertex, Vertex[]>();
  const link = (dependant: Vertex, dependency: Vertex): void => {
    append(dependencies, dependant, dependency);
    append(dependants, dependency, dependant);
  };
  const index = new ResourceIndex(replaced);
  for (const prior of replaced) {
    const { module } = prior.address;
    const { needs = [], providerNeeds = [] } = prior.change ?? {};
    for (const need of [...needs, ...providerNeeds, ...index.recorded(prior.dependencies, module, needs)]) {
      const instances = index.find(need, module);
      if (!instances) continue;
      if (!dependencies.has(instances)) for (const instance of instances) link(instances, instance);
      link(prior, instances);
    }
    for (const { held } of ids.heldBy(prior)) if (replaced.has(held)) link(prior, held);
  }
  return { dependencies, dependants };
}

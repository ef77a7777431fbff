// A leftover that is to be swept becomes an ordinary delete. Its record is made up for the plan, and never enters state.
import { objectKey, type InstanceAddress } from "../../addresses/instance.js";
import { settleAll } from "../../base/errors.js";
import { freshRecord, withSensitivity } from "../../clients/records.js";
import type { Leftover } from "../../inventory/leftovers/report.js";
import type { Search, Sweepable } from "../../inventory/leftovers/search.js";
import type { PriorReader } from "../../prior/reader.js";
import { nullValue } from "../../values/value.js";
import { tiesOf, type Change, type Plan, type SweepTerms } from "../plan.js";
import { plannedPrivate } from "./deletes.js";

/** The address is one that neither state nor the configuration uses, and is the same in each plan. */
function freeAddress(reader: PriorReader, { type, id }: Leftover, taken: Set<string>): InstanceAddress {
  for (let number = 1; ; number++) {
    const name = number === 1 ? "leftover" : `leftover_${number}`;
    const address: InstanceAddress = { module: [], mode: "managed", type, name, key: id };
    const key = objectKey(address);
    if (taken.has(key) || reader.state.objects.has(key) || reader.context.graph.declarationOf(address)) continue;
    taken.add(key);
    return address;
  }
}

async function planSweep(reader: PriorReader, found: Sweepable, address: InstanceAddress): Promise<Change> {
  const { context } = reader;
  const { provider, object, ...leftover } = found;
  const schema = await context.schemas.resource(provider.source, address);
  const before = withSensitivity(object.value, [], schema);
  context.secrets.learn(before);
  const prior = freshRecord(address, provider, schema, { ...object, value: before });
  return {
    ...{ key: objectKey(address), address, provider, schema, before, prior, leftover },
    action: "delete",
    after: nullValue(schema.block.type),
    plannedPrivate: await plannedPrivate(reader, { object: prior, schema, value: before }),
    replacePaths: [],
    createBeforeDestroy: false,
    ...tiesOf(context.graph, address, provider),
  };
}

export async function withLeftovers(reader: PriorReader, plan: Plan, terms: SweepTerms, found: Search): Promise<Plan> {
  const taken = new Set<string>();
  const sweeps = await settleAll(
    found.sweepable.map((each) => planSweep(reader, each, freeAddress(reader, each.leftover, taken))),
  );
  return {
    ...plan,
    changes: [...plan.changes, ...sweeps],
    priorValues: new Map([...plan.priorValues, ...sweeps.map(({ key, before }) => [key, before] as const)]),
    sweep: { ...terms, named: found.named, searches: found.searches },
  };
}

/** After `-keep-protected`: what stays has left nothing behind, and a leftover that is kept is only named. */
export function withoutKeptLeftovers(plan: Plan, drafted: Plan): Plan {
  if (!plan.sweep || plan.kept.length === 0) return plan;
  const reasons = new Map(plan.kept.map(({ key, because }) => [key, because]));
  const isOrphan = ({ leftover }: Change): boolean => leftover?.owner === undefined || !reasons.has(leftover.owner);
  const sweeps = new Map(drafted.changes.flatMap(({ key, leftover }) => (leftover ? [[key, leftover.leftover]] : [])));
  const kept = [...sweeps].flatMap(([key, each]): Leftover[] =>
    reasons.has(key) ? [{ ...each, heldBack: reasons.get(key), heldBy: "guard" }] : [],
  );
  return {
    ...plan,
    changes: plan.changes.filter(isOrphan),
    kept: [...drafted.kept, ...plan.kept.filter(({ key }) => !sweeps.has(key))],
    sweep: { ...plan.sweep, named: [...plan.sweep.named, ...kept] },
  };
}

// The evidence that a plan gives: the traces of what it deletes, and what no sweep may touch.
import type { ProviderAddress } from "../../addresses/provider.js";
import { storedValue } from "../../clients/records.js";
import type { Leftovers } from "../../clouds/leftovers.js";
import { leftAlive } from "../../clouds/rules/left-alive.js";
import { leftoversOf } from "../../clouds/rules/leftovers.js";
import type { KeptObject } from "../../inventory/leftovers/report.js";
import {
  sparedObject,
  sparedSnapshots,
  traceKey,
  traceOf,
  TRACES,
  type Spared,
  type StackObject,
  type Trace,
} from "../../inventory/leftovers/traces.js";
import { deletes, goneObjects, type Change, type Plan } from "../../plan/plan.js";
import { shownIdOf } from "../../plan/secret-copies.js";
import { entriesOf, setEntries, type SectionEdit } from "../../state/sections.js";
import type { State } from "../../state/state.js";
import { mapChildren } from "../../values/inspect.js";
import { callsService } from "./providers.js";

/** Nothing for a provider of whose objects none can be found. */
export function tableOf({ schemas }: Pick<Plan, "schemas">, provider: ProviderAddress): Leftovers | undefined {
  const schema = schemas.get(provider.source);
  const table = schema && callsService(provider, schema) ? leftoversOf(provider.source, schema) : undefined;
  return table && table.types.length > 0 ? table : undefined;
}

/** The object as its delete sees it. */
function objectOf({ address, provider, prior, before, lifts = [] }: Change): StackObject {
  const lifted = new Map(lifts.map(({ attribute, value }) => [attribute, value]));
  const value = lifted.size > 0 ? mapChildren(before, (old, name) => lifted.get(String(name)) ?? old) : before;
  return { record: { address, provider: prior?.provider ?? provider, identity: prior?.identity }, value };
}

const staysAlive = ({ record, value }: StackObject): boolean => leftAlive(record.address.type, value) !== undefined;

/** Nothing unless the change really deletes an object of the stack, which may leave something behind. */
export function traceOfChange(plan: Plan, change: Change): Trace | undefined {
  const table = change.action === "delete" && !change.leftover && !change.goesWith && tableOf(plan, change.provider);
  if (!table) return undefined;
  const object = objectOf(change);
  return staysAlive(object) ? undefined : traceOf(object, table);
}

/** What someone else has deleted may have left as much behind. */
export function tracesOfGone(plan: Plan): Trace[] {
  return goneObjects(plan).flatMap(({ address, provider, before: value }) => {
    const table = address.mode === "managed" ? tableOf(plan, provider) : undefined;
    const trace = table && traceOf({ record: { address, provider }, value }, table);
    return trace ? { ...trace, vanished: true } : [];
  });
}

export function sparedBy(plan: Plan): Spared[] {
  const kept = plan.changes.flatMap((change): Spared[] => {
    if (!(change.action === "forget" || deletes(change.action)) || !tableOf(plan, change.provider)) return [];
    const object = objectOf(change);
    if (change.action !== "forget" && !staysAlive(object)) return [sparedSnapshots(object) ?? []].flat();
    return [{ ...sparedObject(object, change.action === "forget" ? "let-go" : "skip-destroy"), id: shownIdOf(change) }];
  });
  const read = plan.obsolete.flatMap((key) => {
    const [record, value] = [plan.priorState.objects.get(key), plan.priorValues.get(key)];
    const table = record && tableOf(plan, record.provider);
    if (!record || !value || !table) return [];
    const { type } = record.address;
    return table.types.includes(type) || table.again?.locate(type, value)
      ? sparedObject({ record, value }, "read")
      : [];
  });
  return [...kept, ...read];
}

export function keptObjects(spared: readonly Spared[]): KeptObject[] {
  return spared.flatMap(({ address, type, id, why }) => (why === "read" ? [] : { address, type, id, why }));
}

/** The managed objects of a state, with the values that the plan read where it has them. */
export function objectsIn(state: State, plan?: Plan): StackObject[] {
  return [...state.objects].flatMap(([key, record]) =>
    record.address.mode === "managed" ? { record, value: plan?.priorValues.get(key) ?? storedValue(record) } : [],
  );
}

/** A trace says that its object was deleted, which is no longer so once the stack has made it again. */
export function dropOutdatedTraces(state: State, schemas: Plan["schemas"]): SectionEdit {
  const outdated = [...entriesOf(state, TRACES)].flatMap(([key, { address, provider }]) => {
    const [record, table] = [state.objects.get(address), tableOf({ schemas }, provider)];
    const now = record && table && traceOf({ record, value: storedValue(record) }, table);
    return now && traceKey(now) === key ? [[key, undefined] as const] : [];
  });
  return setEntries(TRACES, outdated);
}

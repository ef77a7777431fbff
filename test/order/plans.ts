// Builds plans from short descriptions.
import { compareInstances, formatConfigResource, objectKey } from "../../src/addresses/instance.js";
import { reachable } from "../../src/base/graphs.js";
import type { SourceRange } from "../../src/base/source.js";
import { parseInstanceAddress } from "../../src/lang/parse-address.js";
import { describeNode, isStep, type StepGraph } from "../../src/order/graph.js";
import { Hops } from "../../src/order/hops.js";
import type { Action, Change, Plan } from "../../src/plan/plan.js";
import { State } from "../../src/state/state.js";
import { fromPlain } from "../../src/values/plain.js";
import { blockSchema } from "../../src/values/schema.js";
import { STRING } from "../../src/values/types.js";
import { nullValue, objectValue, unknownValue, type Value } from "../../src/values/value.js";

export const UNKNOWN = Symbol("unknown");
export const AWS = "registry.opentofu.org/hashicorp/aws";
export const AZURE = "registry.opentofu.org/hashicorp/azurerm";

/** A name without a dot is short for `thing.NAME`. A need may end in `@DEPTH`. */
export type Spec = {
  /** Default: delete. */
  action?: Action;
  needs?: string[];
  dependsOn?: string[];
  providerNeeds?: string[];
  recorded?: string[];
  /** Objects whose ids it holds. */
  holds?: string[];
  before?: Record<string, unknown>;
  after?: Record<string, unknown>;
  /** Default: from the type, when that starts with a cloud's name. */
  source?: string;
  range?: SourceRange;
  change?: Partial<Change>;
  cbd?: boolean;
};

export type Stack = Record<string, Spec>;

export const full = (name: string) => (name.includes(".") ? name : `thing.${name}`);
export const idOf = (name: string) => `things/${full(name)}`;

const computed = { type: STRING, computed: true };
const schema = { version: 0, block: blockSchema({ attributes: { id: computed, attached_to: computed } }) };

const valueOf = (attributes: Record<string, unknown>): Value =>
  objectValue(
    Object.entries(attributes).map(([name, data]) => [name, data === UNKNOWN ? unknownValue() : fromPlain(data)]),
  );

function changeOf(name: string, spec: Spec, lists: Map<string[], Change["needs"]>): Change {
  const [instance = "", deposed] = full(name).split("#");
  const address = parseInstanceAddress(instance);
  const { action = "delete", needs = [], dependsOn = [], providerNeeds = [], recorded = [], range } = spec;
  const source = spec.source ?? `registry.opentofu.org/hashicorp/${address.type.split("_")[0]}`;
  const provider = { module: [], source };
  const asNeeds = (names: string[]) => {
    if (!lists.has(names)) {
      const parts = names.map((need) => need.split("@"));
      lists.set(
        names,
        parts.map(([resource = "", depth = 0]) => ({ resource: full(resource), depth: Number(depth), range })),
      );
    }
    return lists.get(names) ?? [];
  };
  const exists = action !== "create" && action !== "read";
  const before = { id: idOf(name), holds: (spec.holds ?? []).map(idOf), ...spec.before };
  const createBeforeDestroy = spec.cbd ?? action === "create-then-delete";
  const stored = {
    address,
    deposed,
    provider,
    tainted: false,
    schemaVersion: 0,
    sensitivePaths: [],
    createBeforeDestroy,
  };
  return {
    key: objectKey(address, deposed),
    address,
    deposed,
    provider,
    schema,
    action,
    before: exists ? valueOf(before) : nullValue(),
    after: action === "delete" ? nullValue() : valueOf({ ...before, ...spec.after }),
    prior: exists ? { ...stored, dependencies: recorded.map(full) } : undefined,
    replacePaths: [],
    createBeforeDestroy,
    needs: asNeeds(needs),
    dependsOn: asNeeds(dependsOn),
    providerNeeds: asNeeds(providerNeeds),
    range,
    ...spec.change,
  };
}

export function planOf(stack: Stack): Plan {
  const lists = new Map();
  const changes = Object.entries(stack).map(([name, spec]) => changeOf(name, spec, lists));
  changes.sort((a, b) => compareInstances(a.address, b.address));
  const priorState = new State();
  for (const { prior } of changes) if (prior) priorState.put(prior);
  return {
    mode: changes.every(({ action }) => action === "delete") ? "destroy" : "normal",
    timestamp: "2026-01-01T00:00:00Z",
    priorState,
    priorValues: new Map(changes.filter(({ prior }) => prior).map(({ key, before }) => [key, before])),
    schemas: new Map(),
    changes,
    kept: [],
    drift: [],
    outputs: [],
  } as unknown as Plan;
}

export const short = (text: string) => text.replaceAll("thing.", "");
export const nameOf = (graph: StepGraph, id: number) => short(describeNode(graph.nodes[id]));
export const resourceOf = (change: Change) => short(formatConfigResource(change.address));

/** Every order between two steps that no other implies, as "first < next", sorted. */
export function orderOf(graph: StepGraph): string[] {
  const hops = new Hops(graph.edges, (id) => (isStep(graph.nodes[id]) ? "step" : "group"));
  const after = (id: number) => [...new Set(hops.from([id], "next").map(({ to }) => to))];
  const pairs = graph.nodes.filter(isStep).flatMap(({ id }) => {
    const implied = reachable(after(id).flatMap(after), after);
    if (implied.has(id)) throw new Error(`${nameOf(graph, id)} is on a cycle`);
    return after(id).flatMap((next) => (implied.has(next) ? [] : `${nameOf(graph, id)} < ${nameOf(graph, next)}`));
  });
  return pairs.sort();
}

/** The pairs of chains such as "a < b < c", sorted. */
export function chains(...texts: string[]): string[] {
  const pairs = texts.flatMap((text) =>
    text.split(" < ").flatMap((next, at, all) => (at ? `${all[at - 1]} < ${next}` : [])),
  );
  return pairs.sort();
}

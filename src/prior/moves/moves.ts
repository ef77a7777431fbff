import {
  formatConfigResource,
  formatInstance,
  type InstanceAddress,
  type InstanceKey,
  type ModuleAddress,
  type ResourceName,
} from "../../addresses/instance.js";
import { warning, withNext, type Diagnostics } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import type { ModuleNode } from "../../config/model.js";
import { keyOf, type State, type StoredObject } from "../../state/state.js";
import { checkMoves, orderMoves } from "./order.js";
import { ANY, PatternIndex, type Pattern } from "./patterns.js";
import { declaredNames, explicitMoves, formatPattern, impliedMoves, stepsOfInstance, type Move } from "./statements.js";

/** A module instance, or a resource instance with its objects. No place is kept once it is empty. */
type Place = { objects: StoredObject[]; inside: Map<string, Instances> };

type Instances = { resource: ResourceName | undefined; byKey: Map<InstanceKey, Place> };

export type Moves = Readonly<{
  state: State;
  /** Where each moved object was, by its new key. */
  previous: Map<string, InstanceAddress>;
}>;

const newPlace = (): Place => ({ objects: [], inside: new Map() });

/** The instances that the pattern's last step selects from, in the place that the steps before it name. */
function instancesAt(start: Place, pattern: Pattern): Instances | undefined {
  let place: Place | undefined = start;
  let instances: Instances | undefined;
  for (const { name, key } of pattern) {
    instances = place?.inside.get(name);
    place = key === ANY ? undefined : instances?.byKey.get(key);
  }
  return instances;
}

function reach(start: Place, pattern: Pattern, lastKey: InstanceKey): Place {
  let place = start;
  for (const { name, key: written, resource } of pattern) {
    const key = written === ANY ? lastKey : written;
    const { byKey } = getOrCreate(place.inside, name, () => ({ resource, byKey: new Map() }));
    place = getOrCreate(byKey, key, newPlace);
  }
  return place;
}

function detach(place: Place, [step, ...rest]: Pattern, lastKey: InstanceKey): void {
  const instances = step && place.inside.get(step.name);
  if (!step || !instances) return;
  const key = step.key === ANY ? lastKey : step.key;
  const child = instances.byKey.get(key);
  if (child && rest.length > 0) detach(child, rest, lastKey);
  if (rest.length === 0 || child?.inside.size === 0) instances.byKey.delete(key);
  if (instances.byKey.size === 0) place.inside.delete(step.name);
}

function placesMatching(root: Place, pattern: Pattern): Place[] {
  let places = [root];
  for (const { name, key } of pattern) {
    places = places.flatMap(({ inside }) => {
      const byKey = inside.get(name)?.byKey;
      return key === ANY ? [...(byKey?.values() ?? [])] : (byKey?.get(key) ?? []);
    });
  }
  return places;
}

/** Gives false when something stayed where it was, because its destination is taken. */
function carryOut(base: Place, move: Move): boolean {
  const [from, to] = [move.from.slice(move.depth), move.to.slice(move.depth)];
  const source = instancesAt(base, from);
  const [fromStep, toStep] = [from.at(-1), to.at(-1)];
  if (!source || !fromStep || !toStep) return true;
  const isWholeResource = fromStep.key === ANY && fromStep.resource;
  if (isWholeResource && instancesAt(base, to)) return false;
  let complete = true;
  for (const key of fromStep.key === ANY ? [...source.byKey.keys()] : [fromStep.key]) {
    const place = source.byKey.get(key);
    if (!place) continue;
    if (instancesAt(base, to)?.byKey.has(toStep.key === ANY ? key : toStep.key)) {
      complete = false;
      continue;
    }
    detach(base, from, key);
    Object.assign(reach(base, to, key), place);
  }
  return complete;
}

function collect(
  place: Place,
  module: ModuleAddress,
  found: (object: StoredObject, at: InstanceAddress) => void,
): void {
  for (const [name, { resource, byKey }] of place.inside) {
    for (const [key, child] of byKey) {
      if (!resource) collect(child, [...module, { name: name.slice("module.".length), key }], found);
      else for (const object of child.objects) found(object, { ...resource, module, key });
    }
  }
}

/** Recorded dependencies follow what moved, so that a destroy straight after a rename keeps its order. */
function renameDependencies(state: State, renamed: ReadonlyMap<string, ReadonlySet<string>>): void {
  const remaining = new Set([...state.objects.values()].map(({ address }) => formatConfigResource(address)));
  const rename = (name: string): string[] => {
    const names = renamed.get(name);
    return names ? [...names, ...(remaining.has(name) ? [name] : [])] : [name];
  };
  const known = new Map<readonly string[], readonly string[]>();
  for (const [key, object] of state.objects) {
    const before = object.dependencies;
    const after = getOrCreate(known, before, () =>
      before.some((name) => renamed.has(name)) ? [...new Set(before.flatMap(rename))].sort() : before,
    );
    if (after !== before) state.objects.set(key, { ...object, dependencies: after });
  }
}

function readdress(state: State, tree: Place): Moves {
  const moved = state.clone();
  moved.objects = new Map();
  const previous = new Map<string, InstanceAddress>();
  const renamed = new Map<string, Set<string>>();
  collect(tree, [], (object, address) => {
    if (formatInstance(address) === formatInstance(object.address)) return moved.put(object);
    const next = { ...object, address };
    moved.put(next);
    previous.set(keyOf(next), object.address);
    const [before, after] = [formatConfigResource(object.address), formatConfigResource(address)];
    if (before !== after) renamed.set(before, (renamed.get(before) ?? new Set<string>()).add(after));
  });
  if (renamed.size > 0) renameDependencies(moved, renamed);
  return { state: previous.size > 0 ? moved : state, previous };
}

/** Applies `moved` blocks, and the moves that adding or dropping `count` implies. `state` itself is not changed. */
export function applyMoves(root: ModuleNode, state: State, diagnostics: Diagnostics): Moves {
  const unmoved = { state, previous: new Map<string, InstanceAddress>() };
  const errorCount = diagnostics.errorCount;
  const explicit = explicitMoves(root);
  checkMoves(explicit, diagnostics);
  const objects = [...state.objects.values()];
  const addresses = objects.map(({ address }) => address);
  const moves = orderMoves([...explicit, ...impliedMoves(root, addresses, explicit)], diagnostics);
  if (moves.length === 0 || diagnostics.errorCount > errorCount) return unmoved;

  const tree = newPlace();
  for (const object of objects) reach(tree, stepsOfInstance(object.address), undefined).objects.push(object);
  const blocked = moves.filter((move) => {
    const outcomes = placesMatching(tree, move.from.slice(0, move.depth)).map((base) => carryOut(base, move));
    return outcomes.includes(false);
  });
  if (blocked.length > 0) {
    const lines = blocked.map(({ from, to }) => `  ${formatPattern(from)} could not move to ${formatPattern(to)}`);
    const unresolved = warning(
      "invalid-move",
      "Unresolved resource instance address changes",
      `State already holds objects where these moves lead:\n\n${lines.join("\n")}\n\n` +
        "What stays at an address that the configuration does not declare will be destroyed.",
    );
    diagnostics.add(withNext(unresolved, "To keep it, give it an address that is free", "state", "mv", "FROM", "TO"));
  }
  return readdress(state, tree);
}

/** Reports each move whose source is still declared. `declared` is every instance that the configuration expands to. */
export function validateMoves(root: ModuleNode, declared: Iterable<InstanceAddress>, diagnostics: Diagnostics): void {
  const moves = explicitMoves(root);
  if (moves.length === 0) return;
  const names = declaredNames(root);
  const stale = new Set<Move>();
  const sources = new PatternIndex<Move>();
  for (const move of moves) {
    const own = move.from.slice(move.depth, -1);
    const isUnkeyedWhole = move.from.at(-1)?.key === ANY && own.length === 0;
    if (isUnkeyedWhole && names.has(formatPattern(move.from))) stale.add(move);
    else sources.add(move.from, move);
  }
  for (const address of declared) {
    const { same, around } = sources.find(stepsOfInstance(address));
    for (const move of [...same, ...around]) stale.add(move);
  }
  for (const { from, to, range } of stale) {
    diagnostics.error(
      "invalid-move",
      "Moved object still exists",
      `This says that ${formatPattern(from)} is now ${formatPattern(to)}, but the configuration still declares the ` +
        "old address. Rename or remove that declaration, or remove this block.",
      range,
    );
  }
}

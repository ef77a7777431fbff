// Run blocks share a state, and one may mock what another made for real. A mock must not make a test forget a live
// object, and a real provider must never be handed a made-up id, which could be that of somebody's object.
import { formatResourceName, modulePath, objectKey } from "../../addresses/instance.js";
import { isMock, type ProviderSource } from "../../addresses/provider.js";
import { Diagnostics } from "../../base/diagnostic.js";
import { livesOnlyInState } from "../../clouds/rules/knowledge.js";
import type { ModuleNode } from "../../config/model.js";
import { resolveProvider } from "../../config/provider-resolution.js";
import { moduleAt } from "../../config/tree.js";
import { applyMoves } from "../../prior/moves/moves.js";
import { parseState, serializeState } from "../../state/format.js";
import { entriesOf, putEntries, type Section } from "../../state/sections.js";
import { keyOf, State, type StoredObject } from "../../state/state.js";

/** One entry: the real records that are out of sight, as the text of a state. Only a test's own state has it. */
const SET_ASIDE: Section<string> = {
  name: "set_aside",
  read: (data) => (typeof data === "string" ? data : undefined),
};
const KEY = "state";

function setAside(state: State): Map<string, StoredObject> {
  const text = entriesOf(state, SET_ASIDE).get(KEY);
  return text === undefined ? new Map<string, StoredObject>() : parseState(text, "the test's state").objects;
}

/** The managed objects that real providers made, whether or not a mock stands in for them now. */
export function realObjects(state: State): StoredObject[] {
  return [...new Map([...state.objects, ...setAside(state)]).values()].filter(
    ({ address, provider }) => address.mode === "managed" && !isMock(provider.source),
  );
}

/** Gives the provider that answers for an object where the configuration's moves take it. An overridden module has none. */
function sourcesIn(
  root: ModuleNode,
  objects: Map<string, StoredObject>,
): (object: StoredObject) => ProviderSource | undefined {
  // Planning reports any mistake in a move.
  const { state, previous } = applyMoves(root, Object.assign(new State(), { objects }), new Diagnostics());
  const destinations = new Map(
    [...state.objects].map(([key, { address, deposed }]) => [
      objectKey(previous.get(key) ?? address, deposed),
      address,
    ]),
  );
  return (object) => {
    const address = destinations.get(keyOf(object)) ?? object.address;
    const node = moduleAt(root, modulePath(address.module));
    const resource = node?.module.resources.get(formatResourceName(address));
    return node && resource && resolveProvider(node, resource.provider)?.source;
  };
}

/**
 * The state as a run block with this configuration is to see it.
 * Only a block that mocks nothing is sure to have the real provider of an object that it does not declare.
 */
export function fitToMocks(state: State, root: ModuleNode, mocksNothing = false): State {
  const fitted = state.clone();
  const aside = setAside(state);
  const sourceOf = sourcesIn(root, new Map([...state.objects, ...aside]));
  const staysReal = (source: ProviderSource | undefined): boolean =>
    source === undefined ? mocksNothing : !isMock(source);
  for (const [key, object] of state.objects) {
    const source = sourceOf(object);
    const wasReal = !isMock(object.provider.source);
    if (wasReal && staysReal(source)) continue;
    if (wasReal && object.address.mode === "managed") aside.set(key, object);
    // An object that is nothing but its record can pass from a mock to its provider.
    const passes = source !== undefined && livesOnlyInState(source);
    if (passes && !object.deposed) fitted.put({ ...object, provider: { module: [], source }, identity: undefined });
    else fitted.objects.delete(key);
  }
  for (const [key, object] of aside) {
    if (!staysReal(sourceOf(object))) continue;
    fitted.put(object);
    aside.delete(key);
  }
  keepAside(fitted, aside);
  return fitted;
}

/** The state for the clean-up: each object with the provider that made it, and the real one where there are two. */
export function fitToCleanUp(state: State, root: ModuleNode): State {
  const fitted = fitToMocks(state, root);
  for (const object of setAside(fitted).values()) fitted.put(object);
  keepAside(fitted, new Map());
  return fitted;
}

function keepAside(state: State, objects: Map<string, StoredObject>): void {
  const text = objects.size > 0 ? serializeState(Object.assign(new State(), { objects })) : undefined;
  putEntries(state, SET_ASIDE, [[KEY, text]]);
}

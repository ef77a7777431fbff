// A journal's delete may be out of date: a stock engine can make the object again without changing state.
// So recovery leaves the object in state and notes it here, and the next plan asks the provider.
import { setKeys, type Section, type SectionEdit } from "./sections.js";
import type { State } from "./state.js";

const REPLAYED_DELETES: Section<true> = { name: "replayed_deletes", read: () => true };

export function isReplayedDelete(state: State, key: string): boolean {
  return state.sections.get(REPLAYED_DELETES.name)?.has(key) ?? false;
}

export function replayedDeletes(state: State): string[] {
  return [...(state.sections.get(REPLAYED_DELETES.name)?.keys() ?? [])];
}

export function noteReplayedDeletes(keys: readonly string[]): SectionEdit {
  return setKeys(REPLAYED_DELETES, keys, true);
}

export function settleReplayedDeletes(keys: readonly string[]): SectionEdit {
  return setKeys(REPLAYED_DELETES, keys, undefined);
}

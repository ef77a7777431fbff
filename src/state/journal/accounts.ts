import { formatInstance } from "../../addresses/instance.js";
import { groupBy } from "../../base/maps.js";
import type { StateEdit } from "../edit.js";
import { isReplayedDelete, settleReplayedDeletes } from "../replayed-deletes.js";
import { newcomers } from "../sameness.js";
import { keyOf, type State } from "../state.js";
import { forgetOldRuns, settleCreates, unknownCreates, type UnknownCreate } from "../unknown-creates.js";

/** Knows which doubts of earlier runs an edit ends. */
export class Accounts {
  private readonly creates: ReadonlyMap<string, readonly UnknownCreate[]>;

  constructor(state: State) {
    this.creates = groupBy(unknownCreates(state), ({ address }) => formatInstance(address));
  }

  /**
   * Adds their settlement to the edit. An object that is made again or imported accounts for the creates at its
   * address, and any news of an object replaces the note that a journal saw it deleted.
   */
  complete(state: State, edit: StateEdit, answersCreate: boolean): StateEdit {
    if (state.sections.size === 0) return edit;
    const { remove = [], put = [], entries = [] } = edit;
    const checked = [...remove, ...put.map(keyOf)].filter((key) => isReplayedDelete(state, key));
    const named = put.filter((object) => this.creates.has(keyOf(object)));
    const arrived = answersCreate ? named : newcomers(state, { remove, put: named });
    const settled = arrived.flatMap((object) => this.creates.get(keyOf(object)) ?? []);
    const more = [
      settleReplayedDeletes(checked),
      ...(settled.length > 0 ? [forgetOldRuns(state), settleCreates(settled)] : []),
    ];
    return { ...edit, entries: [...entries, ...more.flatMap((one) => one.entries)] };
  }
}

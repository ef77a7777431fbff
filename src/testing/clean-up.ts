// Cleans up after a test file. It goes by the file's folder alone, so it is the same after a kill.
import { formatInstance } from "../addresses/instance.js";
import { targetContains, type Target } from "../addresses/target.js";
import { Diagnostics, fail, present } from "../base/diagnostic.js";
import { groupBy } from "../base/maps.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import { TRACES } from "../inventory/leftovers/traces.js";
import { editState, readState } from "../run/open-state.js";
import type { Applied } from "../run/options.js";
import { toResult } from "../run/result.js";
import type { Stack } from "../run/stack.js";
import { entriesOf } from "../state/sections.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import { settleCreates, unknownCreates, type UnknownCreate } from "../state/unknown-creates.js";
import { realObjects } from "./mocks/records.js";
import { canSweep, type CleanUp, type TestEvent } from "./results.js";
import { shownInTest } from "./run-block.js";
import { stateOf, stateStack, type FileUnderTest } from "./run-stack.js";
import { lastOf, tearDown, type StateRuns } from "./tear-down.js";

/** The state that was changed last comes first. */
function statesOf({ file, folder }: FileUnderTest): StateRuns[] {
  const runs = folder.applied.map((run) => ({ ...run, block: present(file.runs[run.index], "the run block") }));
  const states = groupBy(runs.toReversed(), ({ block }) => stateOf(file, block));
  return [...states.values()].map((latestFirst) => latestFirst.toReversed());
}

/** Whether one state was made with the outputs of another, which may then hold its network or its credentials. */
function needs(user: StateRuns, used: StateRuns): boolean {
  return user !== used && user.some(({ outputs }) => used.some(({ block }) => outputs.has(block.name)));
}

function inOrder(states: readonly StateRuns[]): StateRuns[] {
  const waiting = [...states];
  return states.flatMap(() => {
    const free = waiting.findIndex((used) => !waiting.some((user) => needs(user, used)));
    return waiting.splice(Math.max(free, 0), 1);
  });
}

function hasWork(state: State): boolean {
  const hasObjects = [...state.objects.values()].some(({ address }) => address.mode === "managed");
  return hasObjects || realObjects(state).length + unknownCreates(state).length + entriesOf(state, TRACES).size > 0;
}

/** Takes what the user has dismissed out of state, with the creates that can have left nothing. Gives the state. */
function dismiss(stack: Stack, targets: readonly Target[]): Promise<State> {
  const isNamed = ({ address }: Pick<StoredObject, "address">): boolean =>
    targets.some((target) => targetContains(target, address));
  const isHarmless = ({ provider }: UnknownCreate): boolean =>
    provider !== undefined && livesOnlyInState(provider.source);
  return editState(stack, { operation: "test-cleanup", quietOnCreates: true }, (session) => {
    const { state } = session;
    const creates = unknownCreates(state).filter((create) => isNamed(create) || isHarmless(create));
    session.record({ ...settleCreates(creates), remove: [...state.objects.values()].filter(isNamed).map(keyOf) });
    return session.state;
  });
}

type Try = Readonly<{ signal: AbortSignal; dismissed?: readonly Target[]; waitsFor?: string }>;

/** `waitsFor` names the run block whose objects are left, and may need these. */
async function cleanState(
  under: FileUnderTest,
  runs: StateRuns,
  { signal, dismissed = [], waitsFor }: Try,
): Promise<CleanUp> {
  const { block } = lastOf(runs);
  let left: StoredObject[] = [];
  const { ok, diagnostics, ...applied } = await toResult<Applied>(async (found) => {
    const state = await dismiss(stateStack(under, block, { diagnostics: found, signal }), dismissed);
    if (!hasWork(state)) return {};
    try {
      if (waitsFor === undefined) return await tearDown(under, runs, state, { diagnostics: found, signal });
      const detail = `The objects of "${waitsFor}" are left, and were made with the outputs of "${block.name}".`;
      return fail("still-needed", "Objects are still needed", detail);
    } finally {
      left = realObjects((await readState(stateStack(under, block, { diagnostics: new Diagnostics() }))) ?? state);
    }
  });
  return {
    file: under.file.source.name,
    run: block.name,
    ok: ok && left.length === 0,
    diagnostics: diagnostics.map((one) => shownInTest(under, one)),
    left: left.map(({ address, deposed }) => ({ address: formatInstance(address), deposed })),
    applied: applied.report && applied,
  };
}

/** The folder goes once nothing is left. Until then it holds the states, and the evidence that a sweep needs. */
export async function cleanUp(
  under: FileUnderTest,
  signal: AbortSignal,
  emit: (event: TestEvent) => void,
  dismissed: readonly Target[] = [],
): Promise<CleanUp[]> {
  const cleanUps = new Map<StateRuns, CleanUp>();
  let keep = true;
  try {
    for (const runs of inOrder(statesOf(under))) {
      const [, user] = [...cleanUps].find(([other, { left }]) => left.length > 0 && needs(other, runs)) ?? [];
      let done = await cleanState(under, runs, { signal, waitsFor: user?.run });
      // Other states may have the same address, so only what could not be deleted is dismissed.
      if (!done.ok && !user && !signal.aborted && dismissed.length > 0)
        done = await cleanState(under, runs, { signal, dismissed });
      cleanUps.set(runs, done);
      emit({ type: "clean-up", cleanUp: done });
    }
    keep = [...cleanUps.values()].some((one) => !one.ok || canSweep(one));
  } finally {
    await under.folder.close({ keep });
  }
  return [...cleanUps.values()];
}

// Finds objects that an earlier state held, that today's does not, and that are still alive.
import { objectKey } from "../../addresses/instance.js";
import type { StateSession } from "../../backends/session.js";
import { problem, warning, withNext, type Diagnostic } from "../../base/diagnostic.js";
import { throwIfInterrupted } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import {
  forgottenObjects,
  madeSince,
  markReleased,
  withForgotten,
  type Earlier,
  type Forgotten,
} from "../../inventory/forgotten.js";
import { examine, type Leak } from "../../inventory/leak-status.js";
import { SWEEP_LIMIT_MS } from "../../inventory/leftovers/finder.js";
import { compareLeftovers, type LeftoverReport } from "../../inventory/leftovers/report.js";
import { readPrior } from "../../prior/reader.js";
import { matches } from "../../prior/selection.js";
import { loggedDeletes } from "../../run/deleted-log.js";
import { describeFailedSearches } from "../../run/leftovers/rounds.js";
import { searcherOf } from "../../run/leftovers/searcher.js";
import { closing, openSession } from "../../run/open-state.js";
import type { RunOptions, StackOptions } from "../../run/options.js";
import { loadNeeded, prepareNeeded } from "../../run/prepare.js";
import type { Request } from "../../run/request.js";
import { withEngine, type Engine, type Run } from "../../run/run.js";
import type { Stack } from "../../run/stack.js";
import { isLocators } from "../../state/history/locators.js";
import { keyOf } from "../../state/state.js";
import { earlierStates } from "./earlier-states.js";
import { restorable } from "./restoring.js";

export type { Leak };

export type LeakOptions = StackOptions &
  Pick<RunOptions, "targets" | "followState" | "parallelism" | "retryForMs"> &
  Readonly<{
    /** Earlier states. Default: the backups, the versions that the backend keeps, rewild's own history, and journals that could not be replayed. `targets` narrows the search. */
    files?: readonly string[];
    /** Puts those that are alive back into state. */
    restore?: boolean;
    approve?: (leaks: readonly Leak[]) => Promise<boolean>;
  }>;

export type Leaks = Readonly<{
  searched: readonly string[];
  leaks: readonly Leak[];
  restored: readonly Leak[];
  /** What the evidence in state points at. `targets` leaves this search out. */
  leftovers: LeftoverReport;
  declined: boolean;
}>;

const NOTHING_SEARCHED = withNext(
  problem(
    "not-searched",
    "Nothing was searched",
    "There is no backup, history or earlier version of this state to compare it with, so objects may have leaked.",
  ),
  "To compare it with an earlier state that you have, run",
  "leaks",
  "FILE",
);

/** Those that rewild itself deleted, in the run that followed the last state that held them. */
async function seenDeleted(
  stack: Stack,
  forgotten: readonly Forgotten[],
  earlier: readonly Earlier[],
): Promise<Set<Forgotten>> {
  const seen = new Set<Forgotten>();
  for (const { name, state } of earlier) {
    const deleted = await loggedDeletes(stack, state);
    for (const one of deleted.size > 0 ? forgotten : []) {
      const key = objectKey(one.object.address);
      const isThatRecord = one.foundIn === name && state.objects.get(key)?.attributes === one.object.attributes;
      if (isThatRecord && deleted.has(key)) seen.add(one);
    }
  }
  return seen;
}

function unasked({ object, foundIn }: Forgotten, status: Leak["status"]): Leak {
  return { address: objectKey(object.address), foundIn, status, released: false, restoreAs: keyOf(object) };
}

function describePartial(restored: readonly Leak[]): Diagnostic {
  const detail =
    `The history keeps only what finds each of these:\n\n${listSome(restored.map(({ address }) => address))}\n\n` +
    "That is enough for a destroy. An apply may replace one whose provider cannot read its other arguments, so read " +
    "that plan first.";
  return warning("not-restored", "Objects were put back without all their arguments", detail);
}

function describeNameless(nameless: readonly Forgotten[]): Diagnostic {
  const detail =
    "The history keeps no secret, and a secret is part of what names each of these:\n\n" +
    `${listSome(nameless.map(({ object }) => objectKey(object.address)))}\n\n` +
    "Name an earlier version of the state from the backend instead.";
  return problem("not-proved", "Cannot tell whether objects are alive", detail);
}

async function findLeftovers(run: Run): Promise<LeftoverReport> {
  const { context, pool, session } = run;
  const { state } = session;
  const { clients } = readPrior(context, pool, state, { targets: [], excludes: [], destroys: true, refresh: false });
  const { sweepable, named, searches } = await searcherOf(run).search({ clients, state, limitMs: SWEEP_LIMIT_MS });
  throwIfInterrupted(pool.context.signal);
  context.diagnostics.addAll(describeFailedSearches(searches));
  const left = [...sweepable.map(({ leftover }) => leftover), ...named].sort(compareLeftovers);
  return { swept: [], left, kept: [], searches, isSearched: true };
}

async function search(engine: Engine, session: StateSession, request: Request<LeakOptions>): Promise<Partial<Leaks>> {
  const { stack, context, pool } = engine;
  const { files = [], restore, approve, targets } = request;
  const today = session.state;
  const { earlier, searched } = await earlierStates(stack, session, files, request.diagnostics);
  const forgotten = forgottenObjects(today, earlier).filter(
    ({ object }) => targets.length === 0 || matches(targets, object.address),
  );
  const deleted = await seenDeleted(stack, forgotten, earlier);
  const doubtful = forgotten.filter((one) => !deleted.has(one) && !one.isNameless);
  const nameless = forgotten.filter((one) => !deleted.has(one) && one.isNameless);
  if (nameless.length > 0) request.diagnostics.add(describeNameless(nameless));
  const state = withForgotten(today, forgotten, earlier);
  if (doubtful.length > 0) await prepareNeeded(engine, state);
  const examined =
    doubtful.length > 0 ? await examine(context, pool, state, doubtful, madeSince(today, doubtful, earlier)) : [];
  const leftovers = targets.length === 0 ? await findLeftovers({ ...engine, session }) : undefined;
  const hasEvidence = leftovers?.searches.some((each) => each.searched.length > 0);
  if (searched.length === 0 && !hasEvidence) request.diagnostics.add(NOTHING_SEARCHED);
  const result = {
    searched,
    leaks: [
      ...examined,
      ...[...deleted].map((one) => unasked(one, "gone")),
      ...nameless.map((one) => unasked(one, "unknown")),
    ],
    restored: [],
    leftovers,
  };
  if (!restore) return result;

  const alive = examined.filter(({ status }) => status === "alive");
  const wanted = restorable(alive, today, request);
  if (wanted.length === 0) return result;
  if (approve && !(await approve(wanted))) return { ...result, declined: true };
  const put = wanted.flatMap(({ restoreAs }) => state.objects.get(restoreAs) ?? []);
  session.record({ put, ...markReleased(put, false) });
  const partial = wanted.filter(({ foundIn }) => earlier.some((one) => one.name === foundIn && isLocators(one.state)));
  if (partial.length > 0) request.diagnostics.add(describePartial(partial));
  return { ...result, restored: wanted };
}

export async function leaks(request: Request<LeakOptions>): Promise<Partial<Leaks>> {
  const stack = await loadNeeded(request);
  const session = await openSession(stack, {
    config: "needed",
    state: request.restore ? "write" : "lock",
    operation: "leaks",
  });
  return closing(stack, session, () => withEngine(stack, {}, (engine) => search(engine, session, request)));
}

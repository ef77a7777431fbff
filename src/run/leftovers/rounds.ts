// A destroy looks at the cloud as it finishes. With a sweep it then plans and deletes again, until it finds nothing.
import { applyPlan } from "../../apply/apply-plan.js";
import { priorClients } from "../../apply/apply-state.js";
import type { RunReport } from "../../apply/report.js";
import type { StepResult } from "../../apply/runner.js";
import { sleep } from "../../base/clock.js";
import { problem, type Diagnostic } from "../../base/diagnostic.js";
import { errorsOf, throwIfInterrupted } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import {
  compareLeftovers,
  type Leftover,
  type LeftoverReport,
  type Searched,
} from "../../inventory/leftovers/report.js";
import type { Search } from "../../inventory/leftovers/search.js";
import { needsApproval, type Plan } from "../../plan/plan.js";
import type { Planned } from "../options.js";
import type { Run } from "../run.js";
import { dropOutdatedTraces, keptObjects, sparedBy } from "./evidence.js";
import { searcherOf } from "./searcher.js";

/** How the rounds after the first are run. */
export type Rounds = Readonly<{
  /** Plans the deletes of these objects of state, and of the leftovers that it finds. */
  replan: (keys: ReadonlySet<string>) => Promise<Planned>;
  /** Without it, what turns up is only named. */
  approve?: (plan: Plan) => Promise<boolean>;
}>;

type Round = Readonly<{ plan: Plan; report: RunReport; search?: Search }>;

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

const identify = ({ provider, type, id }: Leftover): string => `${provider} ${type} ${id}`;
const isDone = ({ status }: StepResult): boolean => status === "done";

function leftoversIn(results: readonly StepResult[]): Leftover[] {
  return results.flatMap(({ step }) => step.change.leftover?.leftover ?? []);
}

async function runRound({ plan, graph }: Planned, run: Run, retryForMs: number, mayGoOn: boolean): Promise<Round> {
  const { stack, session, context, pool } = run;
  const { onEvent, parallelism, search: searches } = stack.request;
  const searcher = searcherOf(run);
  const clients = priorClients(plan, run);
  const record = searcher.recorder(plan, clients);
  const look = (): Promise<Search> =>
    searcher.search({ clients, state: session.state, plan, isApplied: true, sweep: plan.sweep });
  const planned = new Set(plan.changes.flatMap(({ leftover }) => (leftover ? identify(leftover.leftover) : [])));
  const findsMore = async (): Promise<boolean> =>
    (await look()).sweepable.some(({ leftover }) => !planned.has(identify(leftover)));
  const report = await applyPlan(plan, graph, {
    ...{ context, pool, session, parallelism, retryForMs },
    emit(event) {
      record(event);
      onEvent(event);
    },
    hasBetterWay: plan.sweep && mayGoOn ? findsMore : undefined,
  });
  if (plan.mode !== "destroy") session.record(dropOutdatedTraces(session.state, plan.schemas));
  if (plan.mode !== "destroy" || !searches || report.interrupted || session.broken.aborted) return { plan, report };
  const search = await look();
  searcher.conclude(search);
  return { plan, report, search };
}

/** What has been tried without success, or kept, would fare no better in another round. */
function untried({ plan, report, search }: Round): Leftover[] {
  const hasChanged = (result: StepResult): boolean =>
    result.status === "failed" && result.failure.diagnostics.some(({ code }) => code === "leftover-changed");
  const unfinished = leftoversIn(report.results.filter((result) => !isDone(result) && !hasChanged(result)));
  const hopeless = new Set([...unfinished, ...keptIn(plan).values()].map(identify));
  return (search?.sweepable ?? []).flatMap(({ leftover }) => (hopeless.has(identify(leftover)) ? [] : leftover));
}

function keptIn({ sweep }: Plan): Map<string, Leftover> {
  return new Map(sweep?.named.flatMap((each) => (each.heldBy === "guard" ? [[identify(each), each] as const] : [])));
}

function summed(rounds: readonly Round[], last: Round): RunReport {
  const reports = rounds.map(({ report }) => report);
  const sum = (name: "deleted" | "alreadyGone" | "forgotten"): number =>
    reports.reduce((total, { counts }) => total + counts[name], 0);
  const [first = last.report] = reports;
  // The first round's steps tell more, as long as no later round has overtaken or added to what is unfinished.
  const shown = first.results.every(isDone) && last.report.results.every(isDone) ? first : last.report;
  const counts = { deleted: sum("deleted"), alreadyGone: sum("alreadyGone"), forgotten: sum("forgotten") };
  return {
    ...shown,
    counts: { ...last.report.counts, ...counts },
    interrupted: last.report.interrupted,
    elapsedMs: reports.reduce((total, { elapsedMs }) => total + elapsedMs, 0),
  };
}

/** The last look passes over what an earlier one has cleared, such as the inside of a container that is gone by now. */
function withEarlier(last: Searched, earlier: readonly Searched[]): Searched {
  const before = earlier.flatMap(({ provider, searched }) => (provider === last.provider ? searched : []));
  return { ...last, searched: [...new Set([...before, ...last.searched])].sort() };
}

function reportOf(rounds: readonly Round[], { plan, search }: Round, asked: Plan): LeftoverReport {
  const results = rounds.flatMap(({ report }) => report.results);
  const swept = new Map(leftoversIn(results.filter(isDone)).map((each) => [identify(each), each]));
  const kept = keptIn(plan);
  const sweepable = search?.sweepable.map(({ leftover }) => kept.get(identify(leftover)) ?? leftover) ?? [];
  const done = new Set(results.filter(isDone).map(({ step }) => step.change));
  const earlier = [asked.sweep, ...rounds.map((round) => round.search)].flatMap((each) => each?.searches ?? []);
  return {
    swept: [...swept.values()].sort(compareLeftovers),
    left: [...sweepable, ...(search?.named ?? [])].sort(compareLeftovers),
    kept: keptObjects(sparedBy({ ...asked, changes: [...done] })),
    searches: (search?.searches ?? []).map((last) => withEarlier(last, earlier)),
    isSearched: search !== undefined,
  };
}

const list = (leftovers: readonly Leftover[]): string => listSome(leftovers.map(({ type, id }) => `${type} ${id}`));

/** A sweep has failed while something lives that it should have deleted, or where it could not look. */
function sweepErrors({ swept, left, searches }: LeftoverReport, waiting: readonly Leftover[]): Diagnostic[] {
  const deleted = new Set(swept.map(identify));
  const back = waiting.filter((each) => deleted.has(identify(each)));
  const late = waiting.filter((each) => !deleted.has(identify(each)));
  const beyond = left.filter(({ heldBy }) => heldBy === "unreadable");
  const errors = [
    [back, "leftover-returns", "Leftovers keep coming back", "Something makes these again. Stop it, and run again:"],
    [late, "leftover-not-swept", "More leftovers turned up", "These were in no plan that was approved. Run again:"],
    [beyond, "leftover-not-swept", "Leftovers cannot be swept", "rewild cannot read these. Delete them by hand:"],
  ] as const;
  return [
    ...errors.flatMap(([some, code, summary, lead]) =>
      some.length > 0 ? problem(code, summary, `${lead}\n${list(some)}`) : [],
    ),
    ...describeFailedSearches(searches),
  ];
}

export function describeFailedSearches(searches: readonly Searched[]): Diagnostic[] {
  const failed = searches.flatMap(({ notSearched }) => notSearched.filter((each) => each.failed));
  if (failed.length === 0) return [];
  const detail = `Leftovers may be alive where it could not look:\n${listSome(failed.map(({ what, why }) => `${what}: ${why}`))}`;
  return [problem("not-searched", "The search for leftovers did not finish", detail)];
}

export type Finished = Readonly<{ report: RunReport; rounds: readonly RunReport[]; leftovers?: LeftoverReport }>;

/** Applies a plan. Errors of the sweep, and of rounds after the first, go to the run's diagnostics. */
export async function applyInRounds(first: Planned, run: Run, { replan, approve }: Rounds): Promise<Finished> {
  const { clock, policy, signal, diagnostics } = run.pool.context;
  let last = await runRound(first, run, policy.retryForMs, approve !== undefined);
  const rounds = [last];
  const deadline = clock.now() + policy.retryForMs;
  try {
    for (let pauseMs = 0; approve && first.plan.sweep && untried(last).length > 0;) {
      if (pauseMs > 0 && clock.now() + pauseMs > deadline) break;
      if (pauseMs > 0) await sleep(clock, pauseMs, signal);
      throwIfInterrupted(signal);
      const unfinished = last.report.results.filter((result) => !isDone(result)).map(({ step }) => step.change.key);
      const next = await replan(new Set(unfinished));
      if (needsApproval(next.plan) && !(await approve(next.plan))) break;
      last = await runRound(next, run, Math.max(0, deadline - clock.now()), true);
      rounds.push(last);
      pauseMs = Math.min(Math.max(FIRST_PAUSE_MS, 2 * pauseMs), LONGEST_PAUSE_MS);
    }
  } catch (error) {
    diagnostics.addAll(errorsOf(error));
  }
  const finished = { report: summed(rounds, last), rounds: rounds.map(({ report }) => report) };
  if (first.plan.mode !== "destroy") return finished;
  const leftovers = reportOf(rounds, last, first.plan);
  if (first.plan.sweep) diagnostics.addAll(sweepErrors(leftovers, untried(last)));
  const counts = { ...finished.report.counts, ...(leftovers.left.length > 0 && { leftovers: leftovers.left.length }) };
  return { ...finished, report: { ...finished.report, counts }, leftovers };
}

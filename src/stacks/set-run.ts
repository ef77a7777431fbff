// Plans and applies each stack when its turn comes, and holds back those whose turn must not come.
// Between its plan and its turn a stack holds no lock and no provider; a plan whose state has moved on is refused.
import type { RunEvent } from "../apply/events.js";
import type { Counts } from "../apply/report.js";
import { fail, present } from "../base/diagnostic.js";
import { settleAll } from "../base/errors.js";
import { reachable } from "../base/graphs.js";
import { append, getOrCreate } from "../base/maps.js";
import { deletes, type Plan } from "../plan/plan.js";
import type { ApplyOptions, RunOptions } from "../run/options.js";
import { applyPlanned, withFreshPlan, withSavedPlan } from "../run/pipeline.js";
import type { Request } from "../run/request.js";
import { toResult } from "../run/result.js";
import { savedForm } from "../run/saved-plan.js";
import { withMarks } from "../values/marks.js";
import { objectValue, SENSITIVE, type Value } from "../values/value.js";
import { NO_COUNTS, type StackOutcome } from "./outcome.js";
import type { SavedPlans } from "./saved-plans.js";
import { Semaphore } from "./semaphore.js";
import { predecessors, waves, type Course } from "./stack-set.js";
import { placeRead } from "./state-places.js";
import type { SurveyedStack } from "./survey.js";

export type StackSetOptions = Omit<RunOptions, "onEvent"> &
  Readonly<{
    /** Default: 4. */
    stacksAtOnce?: number;
    onEvent?: (event: RunEvent, stackDir: string) => void;
  }>;

/** How far a stack has come. `saved` is its plan, when there is one to apply. */
type StackProgress = Pick<StackOutcome, "status" | "heldBy" | "planned" | "applied" | "startedAtMs"> &
  Readonly<{ stack: SurveyedStack; saved?: Buffer }>;

/** What a stack's outputs will be, if the plan changes any, or writes its first state. */
function pendingOutputs({ outputs, priorState }: Plan): Value | undefined {
  if (priorState.serial > 0 && outputs.every(({ action }) => action === "no-op")) return undefined;
  const kept = outputs.filter(({ action, after }) => action !== "delete" && after.kind !== "null");
  return objectValue(
    kept.map(({ name, after, afterSensitive }) => [name, withMarks(after, afterSensitive ? SENSITIVE : 0)]),
  );
}

/** The failed stacks among these, and those that hold these back. */
function failuresIn(outcomes: readonly StackProgress[]): string[] {
  const names = outcomes.flatMap(({ stack, status, heldBy }) => {
    if (status === "failed") return [stack.name];
    return status === "held" ? heldBy : [];
  });
  return [...new Set(names)];
}

/** For each stack, those of `staying` that need it: directly or not, and whether or not that need has an order. */
function neededBy(staying: readonly StackProgress[]): Map<SurveyedStack, string[]> {
  const needsOf = ({ needs, unorderedNeeds }: SurveyedStack): SurveyedStack[] => [...needs.keys(), ...unorderedNeeds];
  const needers = new Map<SurveyedStack, string[]>();
  for (const { stack } of staying) {
    for (const needed of reachable(needsOf(stack), needsOf)) append(needers, needed, stack.name);
  }
  return needers;
}

export class StackSetRun {
  private readonly course: Course;
  private readonly inOrder: readonly SurveyedStack[];
  private readonly answers = new Map<string, Promise<string>>();
  private plans = new Map<SurveyedStack, StackProgress>();

  constructor(
    all: readonly SurveyedStack[],
    private readonly request: Request<StackSetOptions>,
    private readonly semaphore = new Semaphore(request.stacksAtOnce),
  ) {
    this.course = request.mode === "destroy" ? "teardown" : "build";
    this.inOrder = waves(all, this.course).flat();
  }

  async plan(): Promise<StackOutcome[]> {
    return this.keep(await (this.course === "teardown" ? this.planTeardown() : this.planBuild()));
  }

  /** The plans that `plan` has made. */
  saved(): SavedPlans {
    const stacks = [...this.plans.values()].map(({ stack, saved, heldBy }) => ({
      dir: stack.name,
      after: this.before(stack).map(({ name }) => name),
      keptFor: heldBy,
      plan: saved,
    }));
    return { mode: this.request.mode, stacks };
  }

  /** In place of `plan`. Each plan is opened against its state, so that one which is stale is found before any change. */
  async load({ stacks }: SavedPlans, name: string): Promise<StackOutcome[]> {
    const byDir = new Map(stacks.map((one) => [one.dir, one]));
    const fits = (stack: SurveyedStack): boolean =>
      this.before(stack).every((earlier) => byDir.get(stack.name)?.after.includes(earlier.name)) &&
      byDir.has(stack.name);
    if (stacks.length !== this.inOrder.length || !this.inOrder.every(fits)) {
      fail(
        "stale-plan",
        "Saved plan is stale",
        `The stacks, or their order, are not those that ${name} was made for. Make the plan again.`,
      );
    }
    const outcomes = await settleAll(
      this.inOrder.map(async (stack): Promise<StackProgress> => {
        const { plan: saved, keptFor } = present(byDir.get(stack.name), "a stack's saved plan");
        if (!saved) return { stack, status: "kept", heldBy: keptFor };
        const planned = await this.semaphore.take(() =>
          toResult((diagnostics) =>
            withSavedPlan({ ...this.requestFor(stack), diagnostics }, { name, content: saved }, (made) => made),
          ),
        );
        return { stack, status: planned.ok ? "planned" : "failed", heldBy: [], planned, saved };
      }),
    );
    return this.keep(outcomes);
  }

  private keep(outcomes: readonly StackProgress[]): StackOutcome[] {
    this.plans = new Map(outcomes.map((progress) => [progress.stack, progress]));
    return outcomes.map((progress) => this.outcomeOf(progress));
  }

  /** `approveMore` is asked about what a sweep finds later. `termsFor` hands a stack a state that is already locked. */
  async apply(
    approveMore?: ApplyOptions["approve"],
    termsFor?: (name: string) => Partial<Request>,
  ): Promise<StackOutcome[]> {
    const began = this.request.host.clock.now();
    const outcomes = await this.inTurn(async (stack, earlier) => {
      const progress = present(this.plans.get(stack), "a stack's plan");
      const { saved } = progress;
      if (!saved) return progress;
      const heldBy = failuresIn(earlier);
      if (heldBy.length > 0) return { ...progress, status: "held", heldBy };
      return this.semaphore.take(async (): Promise<StackProgress> => {
        if (this.request.signal.aborted) return { ...progress, status: "stopped" };
        const request = { ...this.requestFor(stack), ...termsFor?.(stack.name) };
        return { ...progress, ...(await this.applyAlone(request, saved, began, approveMore)) };
      });
    });
    return outcomes.map((progress) => this.outcomeOf(progress));
  }

  /** Does the work for each stack as soon as it is done for those that go before. */
  private inTurn(
    work: (stack: SurveyedStack, earlier: readonly StackProgress[]) => Promise<StackProgress>,
  ): Promise<StackProgress[]> {
    const started = new Map<SurveyedStack, Promise<StackProgress>>();
    for (const stack of this.inOrder) {
      const earlier = this.before(stack).map((one) => present(started.get(one), "an earlier stack"));
      started.set(
        stack,
        Promise.all(earlier).then((outcomes) => work(stack, outcomes)),
      );
    }
    return settleAll([...started.values()]);
  }

  private before(stack: SurveyedStack): SurveyedStack[] {
    return predecessors(this.inOrder, stack, this.course);
  }

  /** A stack that builds is planned on the planned outputs of those that it reads. */
  private planBuild(): Promise<StackProgress[]> {
    return this.inTurn(async (stack, earlier) => {
      const heldBy = failuresIn(earlier);
      return heldBy.length > 0 ? { stack, status: "held", heldBy } : this.planAlone(stack, earlier);
    });
  }

  /** Every stack is planned, so that all protections are reported at once. Then what stays keeps all that it needs. */
  private async planTeardown(): Promise<StackProgress[]> {
    const outcomes = await settleAll(this.inOrder.map((stack) => this.planAlone(stack, [])));
    const held = neededBy(outcomes.filter(({ status }) => status === "failed"));
    const kept = neededBy(outcomes.filter(({ planned }) => planned?.plan?.kept.length));
    return outcomes.map((progress): StackProgress => {
      const { stack, status } = progress;
      const [failed, keeping] = [held.get(stack), kept.get(stack)];
      if (status === "failed") return progress;
      if (failed) return { stack, status: "held", heldBy: failed };
      return keeping ? { stack, status: "kept", heldBy: keeping } : progress;
    });
  }

  private async planAlone(stack: SurveyedStack, upstream: readonly StackProgress[]): Promise<StackProgress> {
    const plannedOutputs = async (remoteState: Value): Promise<Value | undefined> => {
      const place = upstream.length > 0 ? await placeRead(stack.stack, remoteState) : undefined;
      const plan = place && upstream.find((one) => one.stack.place === place)?.planned?.plan;
      return plan ? pendingOutputs(plan) : undefined;
    };
    const { saved, ...planned } = await this.semaphore.take(() =>
      toResult((diagnostics) =>
        withFreshPlan({ ...this.requestFor(stack), diagnostics, plannedOutputs }, "save", async (made, run) => ({
          ...made,
          saved: await savedForm(run, made.plan),
        })),
      ),
    );
    if (!planned.ok) return { stack, status: "failed", heldBy: [], planned };
    return { stack, status: "planned", heldBy: [], planned, saved };
  }

  private async applyAlone(
    request: Request,
    saved: Buffer,
    began: number,
    approveMore: ApplyOptions["approve"],
  ): Promise<Pick<StackProgress, "status" | "applied" | "startedAtMs">> {
    let startedAtMs: number | undefined;
    const onEvent = (event: RunEvent): void => {
      if (event.type === "run-start") startedAtMs = this.request.host.clock.now() - began;
      // The listener has had this plan already.
      if (event.type !== "planned") request.onEvent(event);
    };
    const applied = await toResult((diagnostics) =>
      withSavedPlan(
        { ...request, unprotect: [], sweep: false, onEvent, diagnostics },
        { name: "The plan", content: saved },
        (planned, run) => applyPlanned(planned, run, approveMore),
      ),
    );
    return { status: applied.ok ? "done" : "failed", applied, startedAtMs };
  }

  private requestFor({ name, stack }: SurveyedStack): Request {
    const { onEvent, ask } = this.request;
    // A plan does not hold an ephemeral variable, which would otherwise be asked for again in the midst of the run.
    const askOnce: RunOptions["ask"] =
      ask &&
      ((variable) => {
        const description = `${name === "." ? "" : `For ${name}.`} ${variable.description ?? ""}`.trim();
        return getOrCreate(this.answers, `${name}\0${variable.name}`, () => ask({ ...variable, description }));
      });
    return { ...stack.request, ask: askOnce, onEvent: (one) => onEvent(one, name) };
  }

  private outcomeOf(progress: StackProgress): StackOutcome {
    const { stack, saved, ...rest } = progress;
    const after = this.before(stack).map(({ name }) => name);
    const counts = progress.applied?.report?.counts ?? this.untouched(progress);
    return { dir: stack.name, workspace: stack.stack.workspace, after, ...rest, counts };
  }

  /** The counts of a stack in which no step has run. */
  private untouched({ stack, status, planned }: StackProgress): Counts | undefined {
    if (this.course === "build") {
      const going = planned?.plan?.changes.filter(
        ({ action, address }) => deletes(action) && address.mode === "managed",
      );
      return { ...NO_COUNTS, left: going?.length ?? 0 };
    }
    if (stack.objectCount === undefined) return undefined;
    return { ...NO_COUNTS, [status === "kept" ? "kept" : "left"]: stack.objectCount };
  }
}

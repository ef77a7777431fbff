// Plans every stack, asks once, and applies each saved plan as soon as the stacks before it are done.
// Between its plan and its turn a stack holds no lock and no provider; a plan whose state has moved on is refused.
import type { RunEvent } from "../apply/events.js";
import { fail } from "../diagnostics/diagnostic.js";
import { applyHeldPlan } from "../operations/apply.js";
import { guarded } from "../operations/guarded.js";
import type { ApplyResult, PlanOptions, PlanResult, Result } from "../operations/options.js";
import { planAndHold } from "../operations/plan.js";
import { remember } from "../plan/faults.js";
import { goneObjects, hasChanges, type Plan } from "../plan/plan.js";
import { withMarks } from "../values/marks.js";
import { objectValue, SENSITIVE, type Value } from "../values/value.js";
import { predecessors, surveyEstate, waves, type EstateStack } from "./estate.js";
import { placeRead } from "./state-places.js";
import { Turns } from "./turns.js";

/**
 * - `planned`: it has a plan that was not applied.
 * - `held`: it was left alone because of the stacks in `heldBy`, which failed.
 * - `kept`: it was left alone because the stacks in `heldBy` keep protected objects.
 */
export type StackOutcome = Readonly<{
  dir: string;
  status: "planned" | "done" | "failed" | "held" | "kept";
  heldBy: readonly string[];
  result?: PlanResult & ApplyResult;
}>;

export type AllOptions = Omit<PlanOptions, "onEvent"> &
  Readonly<{
    /** False only plans. */
    apply: boolean;
    /** Default: 4. */
    stacksAtOnce?: number;
    onEvent?: (dir: string, event: RunEvent) => void;
    /** Called once, with the stacks in the order that they would run. */
    onPlanned?: (stacks: readonly StackOutcome[]) => void;
    approve?: (stacks: readonly StackOutcome[]) => Promise<boolean>;
  }>;

export type AllResult = Result<{ stacks: readonly StackOutcome[]; declined: boolean }>;

type Planned = StackOutcome & Readonly<{ saved?: Buffer }>;

/** An address means something else in each stack, and a state file serves only one. */
function refuseSingleStackOptions(options: AllOptions): void {
  const { targets, excludes, replace, unprotect, out, statePath, stateOutPath, backupPath } = options;
  const given = {
    target: targets,
    exclude: excludes,
    replace,
    unprotect,
    out,
    state: statePath,
    "state-out": stateOutPath,
    backup: backupPath,
  };
  const [name] = Object.entries(given).find(([, value]) => value?.length) ?? [];
  if (name) fail("Invalid combination of options", `-${name} is for one stack, and cannot be used with -all.`);
}

/** What a stack's outputs will be, if the plan changes any. */
function pendingOutputs({ outputs }: Plan): Value | undefined {
  if (outputs.every(({ action }) => action === "no-op")) return undefined;
  const kept = outputs.filter(({ action, after }) => action !== "delete" && after.kind !== "null");
  return objectValue(
    kept.map(({ name, after, afterSensitive }) => [name, withMarks(after, afterSensitive ? SENSITIVE : 0)]),
  );
}

class EstateRun {
  readonly #teardown: boolean;
  readonly #turns: Turns;
  readonly #plans = new Map<EstateStack, Promise<Planned>>();
  readonly #applies = new Map<EstateStack, Promise<StackOutcome>>();

  constructor(
    private readonly all: readonly EstateStack[],
    private readonly options: AllOptions,
  ) {
    this.#teardown = options.mode === "destroy";
    this.#turns = new Turns(options.stacksAtOnce);
  }

  /** A stack that builds is planned on the planned outputs of those that it reads. A teardown needs no such order. */
  plan(stack: EstateStack): Promise<Planned> {
    return remember(this.#plans, stack, async (): Promise<Planned> => {
      const early = this.#teardown ? this.#planAlone(stack, new Map()) : undefined;
      const before = predecessors(this.all, stack, this.#teardown);
      const [own, earlier] = await Promise.all([early, Promise.all(before.map((one) => this.plan(one)))]);
      if (own?.status === "failed") return own;
      const upstream = new Map(before.map(({ place }, at) => [place, earlier[at]?.result?.plan]));
      return this.#heldBy(stack, earlier) ?? own ?? this.#planAlone(stack, upstream);
    });
  }

  apply(stack: EstateStack): Promise<StackOutcome> {
    return remember(this.#applies, stack, async () => {
      const { saved, ...planned } = await this.plan(stack);
      if (!saved) return planned;
      const earlier = await Promise.all(predecessors(this.all, stack, this.#teardown).map((one) => this.apply(one)));
      const held = this.#heldBy(stack, earlier);
      if (held) return held;
      return this.#turns.take(async () => {
        if (this.options.signal?.aborted) return planned;
        const result = await applyHeldPlan(this.#optionsFor(stack), saved);
        return { ...planned, status: result.ok ? "done" : "failed", result };
      });
    });
  }

  #heldBy({ name: dir }: EstateStack, earlier: readonly StackOutcome[]): StackOutcome | undefined {
    const causes = (own: (one: StackOutcome) => boolean, passed: StackOutcome["status"]): string[] => [
      ...new Set(earlier.flatMap((one) => (own(one) ? one.dir : one.status === passed ? one.heldBy : []))),
    ];
    const failed = causes(({ status }) => status === "failed", "held");
    if (failed.length > 0) return { dir, status: "held", heldBy: failed };
    const keeping = causes(({ result }) => this.#teardown && Boolean(result?.plan?.kept.length), "kept");
    return keeping.length > 0 ? { dir, status: "kept", heldBy: keeping } : undefined;
  }

  #optionsFor({ name, stack }: EstateStack): PlanOptions {
    const { onEvent, ask } = this.options;
    const { dir, variables, variableArguments } = stack.options;
    return {
      ...this.options,
      ...{ dir, variables, variableArguments },
      ask:
        ask && ((variable) => ask({ ...variable, description: `For ${name}. ${variable.description ?? ""}`.trim() })),
      onEvent: (event) => onEvent?.(name, event),
    };
  }

  async #planAlone(member: EstateStack, upstream: ReadonlyMap<string | undefined, Plan | undefined>): Promise<Planned> {
    const plannedOutputs = async (remoteState: Value): Promise<Value | undefined> => {
      const place = upstream.size > 0 ? await placeRead(member.stack, remoteState) : undefined;
      const plan = place === undefined ? undefined : upstream.get(place);
      return plan && pendingOutputs(plan);
    };
    const { saved, ...result } = await this.#turns.take(() => planAndHold(this.#optionsFor(member), plannedOutputs));
    return {
      dir: member.name,
      status: result.ok ? "planned" : "failed",
      heldBy: [],
      result,
      saved: result.ok ? saved : undefined,
    };
  }
}

export async function runAll(options: AllOptions): Promise<AllResult> {
  const result = await guarded(async (diagnostics) => {
    refuseSingleStackOptions(options);
    const all = await surveyEstate({ ...options, onEvent: undefined }, diagnostics);
    const ordered = waves(all, options.mode === "destroy").flat();
    const run = new EstateRun(all, options);
    const planned = (await Promise.all(ordered.map((stack) => run.plan(stack)))).map(
      ({ saved, ...outcome }) => outcome,
    );
    options.onPlanned?.(planned);
    if (!options.apply) return { stacks: planned };
    const asks = planned.some(
      ({ status, result: { plan } = {} }) =>
        status === "planned" && plan && (hasChanges(plan) || goneObjects(plan).length > 0),
    );
    if (asks && options.approve && !(await options.approve(planned))) return { stacks: planned, declined: true };
    return { stacks: await Promise.all(ordered.map((stack) => run.apply(stack))) };
  });
  const fine = ["done", "kept", ...(options.apply ? [] : ["planned"])];
  return { ...result, ok: result.ok && result.stacks?.every(({ status }) => fine.includes(status)) === true };
}

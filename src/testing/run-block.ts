// Runs one run block: a plan or an apply through the pipeline, and then its assertions.
import { formatInstance } from "../addresses/instance.js";
import { Diagnostics, isError, present, type Diagnostic, type NextCommand } from "../base/diagnostic.js";
import { errorsOf, throwCollected, throwIfInterrupted } from "../base/errors.js";
import { untouchedValue } from "../clients/records.js";
import type { Config } from "../config/model.js";
import type { RunBlock, Values } from "../config/tests/model.js";
import { declaredMarks } from "../evaluate/named-values.js";
import { creates, type Plan } from "../plan/plan.js";
import type { Planned } from "../run/options.js";
import { applyPlanned, withPlanOf } from "../run/pipeline.js";
import type { Run } from "../run/run.js";
import type { CheckResult, State } from "../state/state.js";
import { withMarks } from "../values/marks.js";
import { objectValue, type Value } from "../values/value.js";
import { appliedOutcome, checkAssertions, plannedOutcome, type Outcome } from "./assertions.js";
import { bindingsOf, checkOverrides } from "./configuration.js";
import { failedTooEarly, unexpected } from "./expectations.js";
import { fitToMocks } from "./mocks/records.js";
import { worstStatus, type RunResult, type StateAfterRun, type TestStatus } from "./results.js";
import { overridesOf, runStack, stateOf, variablesOf, type FileUnderTest } from "./run-stack.js";
import type { RunOutputs, TestVariables } from "./variables.js";

type Ran = Pick<RunResult, "plan" | "state"> & Readonly<{ diagnostics: readonly Diagnostic[]; outputs?: Values }>;

async function stateAfter({ context, session }: Run): Promise<StateAfterRun> {
  const state = session.state.clone();
  const values = new Map<string, Value>();
  for (const [key, object] of state.objects) {
    await context.schemas.provider(object.provider.source);
    values.set(key, untouchedValue(context, object, object.provider.source));
  }
  return { state, values, schemas: context.schemas.loaded };
}

/** What an object that the plan replaces turns into is the test's own. */
function importedAfter(earlier: readonly string[], { changes }: Plan): string[] {
  const keys = new Set(earlier);
  for (const { key, action, importing, previousAddress } of changes) {
    // The old key stays too, in case the apply ends before it saves the move.
    if (previousAddress && keys.has(formatInstance(previousAddress))) keys.add(key);
    if (creates(action)) keys.delete(key);
    else if (importing) keys.add(key);
  }
  return [...keys];
}

/** A clean-up in another environment must not take other values from it. */
function defaultsOf({ root }: Config): [string, Value][] {
  return [...root.module.variables].flatMap(([name, variable]): [string, Value][] =>
    variable.default ? [[name, withMarks(variable.default, declaredMarks(variable))]] : [],
  );
}

class RunUnderTest {
  readonly #found = new Diagnostics();
  readonly #variables: TestVariables;

  constructor(
    private readonly under: FileUnderTest,
    private readonly block: RunBlock,
    outputs: RunOutputs,
  ) {
    this.#variables = variablesOf(under, block, { outputs });
  }

  async run(): Promise<Ran> {
    const found = this.#found;
    try {
      const ran = await this.#throughPipeline();
      // Closing the providers and the state may have had more to say.
      return { ...ran, diagnostics: [...ran.diagnostics, ...found.all] };
    } catch (error) {
      const errors = errorsOf(error);
      const { command, expectedFailures } = this.block;
      return {
        diagnostics: [
          ...found.all,
          ...errors,
          ...(command === "apply" ? failedTooEarly(expectedFailures, errors) : []),
        ],
      };
    }
  }

  #throughPipeline(): Promise<Ran> {
    const { under, block } = this;
    const { file, folder } = under;
    const found = this.#found;
    const overrides = overridesOf(file, block);
    found.addAll([...file.problems, ...block.problems]);
    checkOverrides(under.configOf(block).root, overrides, found);
    const bindings = bindingsOf(file, block);
    const mocksNothing = overrides.size === 0 && ![...bindings.values()].some(({ mock }) => mock);
    const stack = runStack(under, block, {
      bindings,
      overrides,
      variables: this.#variables,
      unusable: found,
      request: { ...block.options, unprotect: [], sweep: false, diagnostics: found },
    });
    throwCollected(found);
    folder.open();
    const request = { ...stack.request, adapt: (state: State) => fitToMocks(state, stack.config.root, mocksNothing) };
    return block.command === "plan"
      ? withPlanOf(stack, request, "test", ({ plan }, run) => this.#planned(plan, run))
      : withPlanOf(stack, request, "apply", (planned, run) => this.#apply(planned, run));
  }

  async #planned(plan: Plan, run: Run): Promise<Ran> {
    const ran = await this.#judge(run, plan.checks, plannedOutcome(plan));
    return ran.outputs ? { ...ran, plan } : ran;
  }

  async #apply(planned: Planned, run: Run): Promise<Ran> {
    const { file, folder } = this.under;
    const own = stateOf(file, this.block);
    const earlier = folder.applied.findLast(({ index }) => stateOf(file, present(file.runs[index], "the run")) === own);
    await folder.record({
      index: file.runs.indexOf(this.block),
      variables: new Map([...defaultsOf(run.context.config), ...this.#variables.used]),
      outputs: new Map(this.#variables.usedOutputs),
      imported: importedAfter(earlier?.imported ?? [], planned.plan),
    });
    const { report } = await applyPlanned(planned, run);
    for (const { step, failure } of report?.causes ?? [])
      this.#found.addAll(failure.diagnostics.map((one) => ({ ...one, address: one.address ?? step.change.key })));
    throwIfInterrupted(run.stack.request.signal);
    const state = await stateAfter(run);
    const ran = await this.#judge(run, state.state.checks ?? [], appliedOutcome(run.context.graph.root.module, state));
    return ran.outputs ? { ...ran, state } : ran;
  }

  /** Takes over what has been found so far. The assertions are checked only if all that failed was expected. */
  async #judge({ context }: Run, checks: readonly CheckResult[], outcome: Outcome): Promise<Ran> {
    const { expectedFailures, assertions } = this.block;
    const diagnostics = unexpected(expectedFailures, context.graph, [...new Set(this.#found.all.splice(0))], checks);
    if (diagnostics.some(isError)) return { diagnostics };
    const failed = await checkAssertions(assertions, context, this.#variables, outcome).catch(errorsOf);
    return { diagnostics: [...diagnostics, ...failed], outputs: outcome.outputs };
  }
}

/** The other commands would work on the real stack. */
function nextInTest({ next = [] }: Diagnostic): NextCommand[] {
  return next.flatMap(({ purpose, words }) => {
    const [command, subcommand, ...addresses] = words;
    if (command === "init") return { purpose, words };
    if (subcommand !== "dismiss" && subcommand !== "rm") return [];
    const flags = addresses.map((address) => `-dismiss=${address === "-all" ? "ADDRESS" : address}`);
    return { purpose, words: ["test", "-cleanup", ...flags] };
  });
}

/** The diagnostic as a test shows it, without the secrets that earlier run blocks have handed on. */
export function shownInTest({ secrets }: FileUnderTest, diagnostic: Diagnostic): Diagnostic {
  const values = diagnostic.values?.map((one) => ({ ...one, statement: secrets.text(one.statement) }));
  return { ...secrets.diagnostic(diagnostic), values, next: nextInTest(diagnostic) };
}

function statusOf({ code }: Diagnostic): TestStatus {
  return code === "assertion-failed" ? "fail" : "error";
}

/** Adds the block's outputs to `outputs`. */
export async function runBlock(
  under: FileUnderTest,
  block: RunBlock,
  outputs: Map<string, Value>,
  verbose: boolean,
): Promise<RunResult> {
  const { clock } = under.stack.request.host;
  const [startedAt, began] = [new Date().toISOString(), clock.now()];
  const ran = await new RunUnderTest(under, block, outputs).run();
  if (ran.outputs) outputs.set(block.name, objectValue(ran.outputs));
  for (const value of ran.outputs?.values() ?? []) under.secrets.learn(value);
  const diagnostics = [...new Set(ran.diagnostics)]
    // A block that names its targets means to leave the rest out.
    .filter((one) => isError(one) || one.code !== "partial-plan")
    .map((one) => shownInTest(under, one));
  return {
    ...(verbose && { plan: ran.plan, state: ran.state }),
    ...{ name: block.name, diagnostics, startedAt, elapsedMs: clock.now() - began },
    status: worstStatus(["pass", ...diagnostics.filter(isError).map(statusOf)]),
  };
}

// Tears down what a test file made. It goes by the file's folder alone, so it is the same after a kill.
import { formatConfigResource, formatInstance } from "../addresses/instance.js";
import { targetContains, type Target } from "../addresses/target.js";
import { Diagnostics, present } from "../base/diagnostic.js";
import { groupBy } from "../base/maps.js";
import { listSome } from "../base/wording.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import { collectInputs } from "../config/inputs.js";
import type { RunBlock, TestFile, Values } from "../config/tests/model.js";
import { ConfigGraph } from "../references/graph.js";
import { readState } from "../run/open-state.js";
import type { Applied } from "../run/options.js";
import { applyPlanned, withPlanOf } from "../run/pipeline.js";
import type { Request } from "../run/request.js";
import { toResult } from "../run/result.js";
import { applyEntries } from "../state/sections.js";
import { keyOf, State, type StoredObject } from "../state/state.js";
import { settleCreates, unknownCreates, type UnknownCreate } from "../state/unknown-creates.js";
import { bindingsOf, type Bindings } from "./configuration.js";
import type { AppliedRun } from "./folder.js";
import { isMock } from "./mocks/catalog.js";
import { fitToCleanUp, realObjects } from "./mocks/records.js";
import type { CleanUp, TestEvent } from "./results.js";
import { redacted } from "./run-block.js";
import { overridesOf, runStack, stateOf, stateStack, variablesOf, type FileUnderTest } from "./run-stack.js";

type Applying = AppliedRun & Readonly<{ block: RunBlock }>;

/** The run blocks that changed each state, with the state that was changed last first. */
function statesToClean({ file, folder }: FileUnderTest): Applying[][] {
  const runs = folder.applied.map((run) => ({ ...run, block: present(file.runs[run.index], "the run block") }));
  const states = groupBy(runs.toReversed(), ({ block }) => stateOf(file, block));
  return [...states.values()].map((latestFirst) => latestFirst.toReversed());
}

/** Where the last run block mocks a provider that has real objects, the latest block that did not sets it up. */
function bindingsFor(file: TestFile, runs: readonly Applying[], real: readonly StoredObject[]): Bindings {
  const all = runs.map(({ block }) => bindingsOf(file, block));
  const bindings = new Map(all.at(-1));
  for (const [key, { mock }] of real.length > 0 ? bindings : []) {
    const unmocked = mock && all.findLast((earlier) => !earlier.get(key)?.mock);
    const provider = unmocked?.get(key);
    if (provider) bindings.set(key, provider);
    else if (unmocked) bindings.delete(key);
  }
  return bindings;
}

/** A value that is given again for the clean-up, such as a new token, takes the place of the one given to the test. */
function recordedVariables({ stack, file }: FileUnderTest, { block, variables }: Applying): Values {
  const isSetByTest = (name: string): boolean => block.variables.has(name) || file.variables.has(name);
  const { variableArguments = [], variables: data } = stack.request;
  const given = collectInputs({ dir: stack.dir, env: {}, variables: data, variableArguments });
  const again = given.layers.slice(-variableArguments.length - 1);
  return new Map([...variables].filter(([name]) => isSetByTest(name) || !again.some(({ values }) => values.has(name))));
}

const mayBeAlive = ({ provider }: StoredObject): boolean => !livesOnlyInState(provider.source);

function isOpen({ dismissed = [] }: FileUnderTest, { address, provider }: UnknownCreate): boolean {
  return !(provider && isMock(provider.source)) && !dismissed.some((target) => targetContains(target, address));
}

function targetOf({ address: { module, mode, type, name, key } }: StoredObject): Target {
  return { module, resource: { mode, type, name }, key };
}

async function tearDown(
  under: FileUnderTest,
  runs: readonly Applying[],
  state: State,
  request: Partial<Request> & Pick<Request, "diagnostics">,
): Promise<Partial<Applied & { ok: boolean }>> {
  const { stack: own, file } = under;
  const last = present(runs.at(-1), "the last run block");
  const real = realObjects(state);
  const alive = new Set(real.filter(mayBeAlive).map(keyOf));
  // `prevent_destroy` has nothing to protect in an object that is only a record.
  const harmless = [...state.objects.values()].filter((object) => !alive.has(keyOf(object)));
  const stack = runStack(under, last.block, {
    bindings: bindingsFor(file, runs, real),
    overrides: overridesOf(file, last.block),
    real: new Set(real.map(({ address }) => formatConfigResource(address))),
    variables: variablesOf(under, last.block, { outputs: last.outputs, recorded: recordedVariables(under, last) }),
    // A destroy reports the error if it needs the variable.
    unusable: new Diagnostics(),
    request: {
      ...request,
      ...{ mode: "destroy", refresh: true, keepProtected: true, targets: [], excludes: [], replace: [] },
      unprotect: [...own.request.unprotect, ...harmless.filter(isProtectedIn(under, last.block)).map(targetOf)],
    },
  });
  const imported = last.imported.filter((key) => alive.has(key));
  if (imported.length > 0) {
    const detail = `The test imported these and did not make them, so they stay as it left them:\n${listSome(imported)}`;
    request.diagnostics.warn("objects-forgotten", "Imported objects were not deleted", detail);
  }
  const adapt = (stored: State): State => {
    const fitted = fitToCleanUp(stored, stack.config.root);
    for (const key of imported) fitted.objects.delete(key);
    const settled = unknownCreates(fitted).filter((create) => !isOpen(under, create));
    applyEntries(fitted.sections, settleCreates(settled).entries);
    return fitted;
  };
  return withPlanOf(stack, { ...stack.request, adapt }, "apply", applyPlanned);
}

function isProtectedIn({ configOf }: FileUnderTest, block: RunBlock): (object: StoredObject) => boolean {
  const graph = new ConfigGraph(configOf(block).root);
  return ({ address }) => graph.declarationOf(address)?.resource.preventDestroy !== undefined;
}

async function cleanState(under: FileUnderTest, runs: readonly Applying[], signal: AbortSignal): Promise<CleanUp> {
  const { block } = present(runs.at(-1), "the last run block");
  // Opening the state for the teardown repeats whatever its recovery has to say.
  const stored = async (): Promise<State> =>
    (await readState(stateStack(under, block, { diagnostics: new Diagnostics(), signal }))) ?? new State();
  let left: StoredObject[] = [];
  const { ok, diagnostics, ...applied } = await toResult<Applied>(async (found) => {
    const state = await stored();
    const isEmpty = [...state.objects.values()].every(({ address }) => address.mode !== "managed");
    if (isEmpty && realObjects(state).length + unknownCreates(state).length === 0) return {};
    try {
      return await tearDown(under, runs, state, { diagnostics: found, signal });
    } finally {
      left = realObjects(await stored());
    }
  });
  return {
    file: under.file.source.name,
    run: block.name,
    ok: ok && left.length === 0,
    diagnostics: diagnostics.map((one) => redacted(under, one)),
    left: left.map(({ address, deposed }) => ({ address: formatInstance(address), deposed })),
    applied: applied.report && applied,
  };
}

/** The folder goes once nothing is left. Until then it holds the states, and what a later try needs. */
export async function cleanUp(
  under: FileUnderTest,
  signal: AbortSignal,
  emit: (event: TestEvent) => void,
): Promise<CleanUp[]> {
  const cleanUps: CleanUp[] = [];
  let keep = true;
  try {
    for (const runs of statesToClean(under)) {
      const done = await cleanState(under, runs, signal);
      cleanUps.push(done);
      emit({ type: "clean-up", cleanUp: done });
    }
    keep = cleanUps.some(({ ok }) => !ok);
  } finally {
    await under.folder.close({ keep });
  }
  return cleanUps;
}

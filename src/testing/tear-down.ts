// The destroy of one of a test file's states.
import { formatConfigResource } from "../addresses/instance.js";
import type { Target } from "../addresses/target.js";
import { Diagnostics, present } from "../base/diagnostic.js";
import { listSome } from "../base/wording.js";
import { storedValue } from "../clients/records.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import { collectInputs } from "../config/inputs.js";
import type { Config } from "../config/model.js";
import type { RunBlock, TestFile, Values } from "../config/tests/model.js";
import { addSpared, sparedObject } from "../inventory/leftovers/traces.js";
import { ConfigGraph } from "../references/graph.js";
import type { Applied } from "../run/options.js";
import { applyPlanned, withPlanOf } from "../run/pipeline.js";
import type { Request } from "../run/request.js";
import { applyEntries } from "../state/sections.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import { bindingsOf, type Bindings } from "./configuration.js";
import type { AppliedRun } from "./folder.js";
import { fitToCleanUp, realObjects } from "./mocks/records.js";
import { overridesOf, runStack, variablesOf, type FileUnderTest } from "./run-stack.js";

/** The run blocks that have changed one state, in order. */
export type StateRuns = readonly (AppliedRun & Readonly<{ block: RunBlock }>)[];

export const lastOf = (runs: StateRuns): StateRuns[number] => present(runs.at(-1), "the last run block");

/** Where the last run block mocks a provider that has real objects, the latest block that did not sets it up. */
function bindingsFor(file: TestFile, runs: StateRuns, real: readonly StoredObject[]): Bindings {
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
function recordedVariables({ stack, file }: FileUnderTest, runs: StateRuns): Values {
  const { block } = lastOf(runs);
  const isSetByTest = (name: string): boolean => block.variables.has(name) || file.variables.has(name);
  const { variableArguments = [], variables } = stack.request;
  const given = collectInputs({ dir: stack.dir, env: {}, variables, variableArguments });
  const again = given.layers.slice(-variableArguments.length - 1);
  const recorded = runs.flatMap((run) => [...run.variables]);
  return new Map(recorded.filter(([name]) => isSetByTest(name) || !again.some(({ values }) => values.has(name))));
}

/** `prevent_destroy` has nothing to protect in an object that is only a record. */
function harmlessIn(state: State, { root }: Config, alive: ReadonlyMap<string, StoredObject>): Target[] {
  const graph = new ConfigGraph(root);
  return [...state.objects].flatMap(([key, { address }]) => {
    if (alive.has(key) || !graph.declarationOf(address)?.resource.preventDestroy) return [];
    const { module, mode, type, name } = address;
    return { module, resource: { mode, type, name }, key: address.key };
  });
}

/** Lets go of what the test did not make, so that no sweep takes it either. */
function letGo(state: State, imported: readonly StoredObject[]): void {
  for (const object of imported) state.objects.delete(keyOf(object));
  const spared = imported.map((record) => sparedObject({ record, value: storedValue(record) }, "let-go"));
  applyEntries(state.sections, addSpared(spared).entries);
}

/** It deletes all that is not protected, since nobody is there to be asked. */
export function tearDown(
  under: FileUnderTest,
  runs: StateRuns,
  state: State,
  request: Pick<Request, "diagnostics" | "signal">,
): Promise<Partial<Applied & { ok: boolean }>> {
  const { stack: own, file, configOf } = under;
  const { block, imported: importedKeys } = lastOf(runs);
  const real = realObjects(state);
  const alive = new Map(
    real.filter(({ provider }) => !livesOnlyInState(provider.source)).map((one) => [keyOf(one), one]),
  );
  const outputs = new Map(runs.flatMap((run) => [...run.outputs]));
  const stack = runStack(under, block, {
    bindings: bindingsFor(file, runs, real),
    overrides: overridesOf(file, block),
    real: new Set(real.map(({ address }) => formatConfigResource(address))),
    variables: variablesOf(under, block, { outputs, recorded: recordedVariables(under, runs) }),
    // A destroy reports the error if it needs the variable.
    unusable: new Diagnostics(),
    request: {
      ...request,
      ...{ mode: "destroy", refresh: true, keepProtected: true },
      unprotect: [...own.request.unprotect, ...harmlessIn(state, configOf(block), alive)],
    },
  });
  const imported = importedKeys.flatMap((key) => alive.get(key) ?? []);
  if (imported.length > 0) {
    const detail = `The test imported these and did not make them, so they stay as it left them:\n${listSome(imported.map(keyOf))}`;
    request.diagnostics.warn("objects-forgotten", "Imported objects were not deleted", detail);
  }
  const adapt = (stored: State): State => {
    const fitted = fitToCleanUp(stored, stack.config.root);
    letGo(fitted, imported);
    return fitted;
  };
  return withPlanOf(stack, { ...stack.request, adapt }, "apply", (planned, run) =>
    applyPlanned(planned, run, () => Promise.resolve(true)),
  );
}

// The stack that one run block, or its clean-up, takes through the pipeline.
import { join } from "node:path";
import type { ProviderSource } from "../addresses/provider.js";
import { problem, raise, withNext, type Diagnostic, type Diagnostics } from "../base/diagnostic.js";
import { errorsOf } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { fixedInputs, type Inputs } from "../config/inputs.js";
import type { Config } from "../config/model.js";
import type { Overrides, RunBlock, RunModule, TestFile } from "../config/tests/model.js";
import { loadRunModule, sourceInTests } from "../config/tests/suite.js";
import type { Host } from "../run/host.js";
import type { Request } from "../run/request.js";
import type { Stack } from "../run/stack.js";
import type { Secrets } from "../secrets/secrets.js";
import { unmarkDeep } from "../values/marks.js";
import type { Value } from "../values/value.js";
import { configUnderTest, type Substitutes } from "./configuration.js";
import type { TestFolder } from "./folder.js";
import { Mocks } from "./mocks/catalog.js";
import { TestVariables, type VariableSources } from "./variables.js";

/** One test file while it runs, or while it is cleaned up. `stack` is the real one, whose state is never opened. */
export type FileUnderTest = Readonly<{
  stack: Stack;
  file: TestFile;
  folder: TestFolder;
  /** The configuration that a run block tests, as it is written. */
  configOf: (run: RunBlock) => Config;
  /** Those of earlier run blocks, which reach later ones without their marks. */
  secrets: Secrets;
}>;

/** Loads each module once. It throws for one that is not installed. */
export function configLoader(stack: Stack): FileUnderTest["configOf"] {
  const loaded = new Map<RunModule, Config>();
  return ({ module }) => {
    if (!module) return stack.config;
    return getOrCreate(loaded, module, () => {
      const config = loadRunModule(module, { ...stack, defaultRegistry: stack.config.defaultRegistry });
      const missing = problem(
        "module-not-installed",
        "Module not installed",
        "A run block needs it.",
        module.call.range,
      );
      return config ?? raise(withNext(missing, "To install it", "init"));
    });
  };
}

/** The place in the file of the first run block that has this one's state. */
export function stateOf({ runs }: TestFile, run: RunBlock): number {
  return runs.findIndex(({ stateKey }) => stateKey === run.stateKey);
}

export function overridesOf(file: TestFile, run: RunBlock): Overrides {
  return new Map([...file.overrides, ...run.overrides]);
}

export function variablesOf(
  { stack, file, configOf }: FileUnderTest,
  run: RunBlock,
  known: Pick<VariableSources, "outputs" | "recorded">,
): TestVariables {
  const { dir, env, inputs } = stack;
  const declared = configOf(run).root.module.variables;
  return new TestVariables({ ...known, file, run, declared, inputs, functions: { dir, env, phase: "apply" } });
}

/** The stack with a run block's own state, and no configuration yet. */
export function stateStack({ stack, file, folder }: FileUnderTest, run: RunBlock, changes: Partial<Request>): Stack {
  const dataDir = folder.stateDir(stateOf(file, run));
  const paths = { statePath: join(dataDir, "terraform.tfstate"), stateOutPath: undefined, backupPath: "-" };
  // A program may pass one object of options to several commands.
  const noBackend = { stateAddress: undefined, backendConfig: undefined };
  const module = { ...stack.config.root.module, backend: undefined, encryption: undefined };
  return {
    ...stack,
    dataDir,
    env: { ...stack.env, TF_ENCRYPTION: undefined },
    config: { ...stack.config, unreadable: [], root: { ...stack.config.root, module } },
    request: { ...stack.request, ...paths, ...noBackend, ask: undefined, ...changes },
  };
}

export type RunSetting = Omit<Substitutes, "sourceNamed"> &
  Readonly<{
    variables: TestVariables;
    /** Takes the errors in variables. The module is then left to do without them. */
    unusable: Diagnostics;
    request: Partial<Request>;
  }>;

function inputsFor({ root }: Config, { variables, unusable }: RunSetting): Inputs {
  const values = new Map<string, Value>();
  const errors: Diagnostic[] = [];
  const names = new Set<string>();
  for (const name of root.module.variables.keys()) {
    try {
      const value = variables.given(name);
      // As in OpenTofu, only the variable's own declaration makes it sensitive in the module.
      if (value) values.set(name, unmarkDeep(value));
    } catch (error) {
      errors.push(...errorsOf(error));
      names.add(name);
    }
  }
  unusable.addAll(errors);
  return fixedInputs(values, { errors, names });
}

export function runStack(under: FileUnderTest, run: RunBlock, setting: RunSetting): Stack {
  const { stack, configOf } = under;
  const { host } = stack.request;
  const mocks = new Mocks(run.command);
  const sourceNamed = (name: string): ProviderSource => sourceInTests(stack.config, name);
  const config = configUnderTest(configOf(run), { ...setting, sourceNamed }, setting.variables, mocks);
  const inputs = inputsFor(config, setting);
  for (const value of setting.variables.used.values()) under.secrets.learn(value);
  const openCatalog: Host["openCatalog"] = (options) =>
    mocks.addTo(host.openCatalog({ ...options, dataDir: stack.dataDir }));
  return {
    ...stateStack(under, run, { ...setting.request, host: { ...host, openCatalog } }),
    config,
    inputs,
    secrets: under.secrets,
  };
}

// One run over a stack: its providers, its context, and cleaning up after both.
import { setMaxListeners } from "node:events";
import { DiagnosticError, fail, isError, type Diagnostics } from "../base/diagnostic.js";
import { errorsOf, throwErrors } from "../base/errors.js";
import { deprecatedInputs, undeclaredInputs } from "../config/inputs.js";
import { requiredSources } from "../config/tree.js";
import { createContext, DEFAULT_RETRY_FOR_MS, type PlannedOutputs, type RunContext } from "../evaluate/context.js";
import { RootVariables } from "../evaluate/root-variables.js";
import { locateProvider, openCatalog, overrideWarnings, selectionProblems } from "../install/catalog.js";
import { RemoteStates } from "../plan/remote-secrets.js";
import type { LogListener } from "../providers/plugin/debug-log.js";
import { Secrets } from "../secrets/secrets.js";
import type { Value } from "../values/value.js";
import { remoteStateReader } from "./open-state.js";
import type { RunOptions } from "./options.js";
import type { Stack } from "./stack.js";

/** What a saved plan fixes, and whether deletes may follow. */
export type RunTerms = Readonly<{
  mayDelete?: boolean;
  plannedOutputs?: PlannedOutputs;
  timestamp?: string;
  followState?: boolean;
  variables?: ReadonlyMap<string, Value>;
}>;

export function openContext(
  stack: Stack,
  options: RunOptions,
  diagnostics: Diagnostics,
  terms: RunTerms = {},
): RunContext {
  const { dir, dataDir, env, workspace, config, inputs } = stack;
  const { parallelism, retryForMs = DEFAULT_RETRY_FOR_MS, onEvent } = options;
  if (parallelism !== undefined && !(Number.isInteger(parallelism) && parallelism > 0)) {
    fail("invalid-option", "Invalid parallelism", "It must be a whole number, one or more.");
  }
  const signal = AbortSignal.any(options.signal ? [options.signal] : []);
  setMaxListeners(0, signal);
  const secrets = new Secrets();
  const remoteStates = new RemoteStates(remoteStateReader(stack), secrets);
  const onLog: LogListener = (source, level, message) =>
    onEvent?.({ type: "provider-log", source, level, message: secrets.text(message) });
  return createContext({
    ...{ dir, env, workspace, config, parallelism, retryForMs, signal, diagnostics, secrets, remoteStates },
    startedIn: options.startedIn ?? dir,
    catalog: openCatalog({ dir, dataDir, env, readRemoteState: remoteStates.read, onLog }),
    variables: new RootVariables(inputs, options.ask, terms.variables),
    timestamp: terms.timestamp ?? new Date().toISOString().replace(/\.\d+Z$/, "Z"),
    followState: Boolean(terms.followState) || Boolean(options.followState),
    plannedOutputs: terms.plannedOutputs,
    mayDelete: terms.mayDelete ?? false,
    emit: (event) => onEvent?.(event),
  });
}

/** No provider outlives the work. */
export async function withContext<T>(context: RunContext, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } finally {
    await context.catalog.close();
  }
}

/** Everything but a destroy needs the whole configuration, and all the providers that it names. */
export function requireSoundConfig(stack: Stack, { catalog, diagnostics }: RunContext): void {
  const { config } = stack;
  if (config.problems.some(isError)) throw new DiagnosticError(config.problems);
  diagnostics.addAll(overrideWarnings(stack));
  const missing = requiredSources(config).flatMap((source) => {
    try {
      if (!catalog.isInstalled(source)) locateProvider(stack, source);
      return [];
    } catch (error) {
      return errorsOf(error);
    }
  });
  throwErrors(missing);
  throwErrors(selectionProblems(config, catalog));
}

export function requireSoundInputs({ inputs, config }: Stack, diagnostics: Diagnostics): void {
  const { module } = config.root;
  const found = [...inputs.problems, ...undeclaredInputs(inputs, module), ...deprecatedInputs(inputs, module)];
  diagnostics.addAll(found.filter((one) => !isError(one)));
  throwErrors(found.filter(isError));
}

import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY, type ProviderSource } from "../../addresses/provider.js";
import { fail, type Diagnostics } from "../../base/diagnostic.js";
import { loadConfig } from "../../config/load.js";
import type { Config } from "../../config/model.js";
import { sameProvider } from "../../config/provider-source.js";
import { registryInUse } from "../../config/registry-host.js";
import { requiredVersions } from "../../config/tree.js";
import type { Constraint } from "../../config/version.js";
import { overrideWarnings } from "../../install/catalog.js";
import { installProviders } from "../../install/providers.js";
import { readState } from "../../run/open-state.js";
import type { Result, StackOptions } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { installationFor, spellingFor, withModules } from "../../run/self-init.js";
import { openStack, type Stack } from "../../run/stack.js";
import { initBackend } from "./init-backend.js";
import { sourcesInState } from "./providers.js";

export type InitOptions = StackOptions &
  Readonly<{
    /** Selects the newest allowed version of every module and provider. */
    upgrade?: boolean;
    /** Default: true. */
    backend?: boolean;
    /** Whether to install modules. Default: true. */
    get?: boolean;
    /** Each is `name=value` or the path of a file. */
    backendConfig?: readonly string[];
    reconfigure?: boolean;
    migrateState?: boolean;
    /** Migrates state without asking. */
    forceCopy?: boolean;
    lockfileReadonly?: boolean;
    /** The only places to take providers from. */
    pluginDirs?: readonly string[];
    /** Asked before state is copied to a new backend. */
    confirm?: (question: string) => Promise<boolean>;
  }>;

/** An error that bears only on planning is a warning here, so that a destroy can still follow. */
function reportProblems({ problems, deferred }: Config, diagnostics: Diagnostics): void {
  for (const found of problems) diagnostics.add(deferred.has(found) ? { ...found, severity: "warning" } : found);
}

async function initState(stack: Stack, options: InitOptions, diagnostics: Diagnostics): Promise<ProviderSource[]> {
  const { backendConfig = [], reconfigure = false, migrateState = false, forceCopy = false } = options;
  if (options.backend === false) {
    // No backend may be reached, but a local state still tells which providers are needed.
    return stack.config.root.module.backend || stack.config.root.module.encryption ? [] : readableSources(stack);
  }
  options.onEvent?.({ type: "install-phase", phase: "backend" });
  await initBackend(stack, {
    backendConfig,
    reconfigure,
    diagnostics,
    migrateState: migrateState || forceCopy,
    confirm: forceCopy ? () => Promise.resolve(true) : options.confirm,
  });
  return sourcesInState(await readState(stack));
}

/** The providers in the state, or none when it cannot be read. */
async function readableSources(stack: Stack): Promise<ProviderSource[]> {
  const { ok, sources = [] } = await toResult(async () => ({ sources: sourcesInState(await readState(stack)) }));
  return ok ? sources : [];
}

function isBuiltByTerraform(inState: readonly ProviderSource[]): boolean {
  const names = (host: string): boolean => inState.some((source) => source.startsWith(`${host}/`));
  return names(TERRAFORM_REGISTRY) && !names(OPENTOFU_REGISTRY);
}

/** `registry` is the public one that the stack's files show. Without any, the state is the only sign. */
function wantedProviders(
  stack: Stack,
  inState: readonly ProviderSource[],
  registry: string | undefined,
): Map<ProviderSource, Constraint[]> {
  const byTerraform = registry === undefined && isBuiltByTerraform(inState);
  const wanted = requiredVersions(
    byTerraform ? loadConfig({ ...stack, defaultRegistry: TERRAFORM_REGISTRY }) : stack.config,
  );
  for (const source of inState) {
    if ([...wanted.keys()].some((other) => sameProvider(other, source))) continue;
    wanted.set(spellingFor(stack, source), []);
  }
  return wanted;
}

function checkOptions(options: InitOptions, diagnostics: Diagnostics): void {
  const migrates = options.migrateState || options.forceCopy;
  if (options.upgrade && options.lockfileReadonly) {
    fail("invalid-option", "Conflicting options", "-upgrade changes the lock file, so it cannot be read-only.");
  }
  if (options.reconfigure && migrates) {
    fail(
      "invalid-option",
      "Conflicting options",
      "-reconfigure leaves the state behind and -migrate-state copies it. Choose one.",
    );
  }
  if (options.backend === false && migrates) {
    diagnostics.warn(
      "state-not-migrated",
      "State was not migrated",
      "With -backend=false, the backend and its state are left alone.",
    );
  }
}

/** `empty` is set when the directory holds no configuration. */
export function init(options: InitOptions): Promise<Result<{ empty: boolean }>> {
  return toResult(async (diagnostics) => {
    const { upgrade = false, lockfileReadonly, pluginDirs } = options;
    checkOptions(options, diagnostics);
    const opened = openStack(options);
    // Judged before any module is installed, since that records a registry too.
    const registry = registryInUse(opened.dir, opened.dataDir);
    const outcome = { empty: !opened.config.exists };
    const installation = await installationFor(opened);
    diagnostics.addAll(installation.cliConfig.warnings);
    const get = options.get !== false;
    if (get && opened.config.root.module.calls.size > 0) installation.emit({ type: "install-phase", phase: "modules" });
    const stack = get ? await withModules(opened, installation, { upgrade }) : opened;
    reportProblems(stack.config, diagnostics);
    if (diagnostics.hasErrors) return outcome;

    // Without a configuration, a backend that is recorded stays, and the state still needs its providers.
    const inState = outcome.empty ? await readableSources(stack) : await initState(stack, options, diagnostics);
    if (outcome.empty && inState.length === 0) return outcome;
    installation.emit({ type: "install-phase", phase: "providers" });
    diagnostics.addAll(overrideWarnings(stack));
    const wanted = wantedProviders(stack, inState, registry);
    await installProviders({ wanted, upgrade, lockfileReadonly, pluginDirs }, installation, diagnostics);
    return outcome;
  });
}

/** Installs modules and nothing else. With `update`, those that are installed are fetched again. */
export function getModules(options: StackOptions & Readonly<{ update?: boolean }>): Promise<Result> {
  return toResult(async (diagnostics) => {
    const opened = openStack(options);
    const stack = await withModules(opened, await installationFor(opened), { upgrade: options.update });
    reportProblems(stack.config, diagnostics);
  });
}

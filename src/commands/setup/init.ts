import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY, type ProviderSource } from "../../addresses/provider.js";
import { DEFAULT_WORKSPACE } from "../../backends/backend.js";
import { Diagnostics, fail, isError, warning, withNext } from "../../base/diagnostic.js";
import { listSome } from "../../base/wording.js";
import type { Config } from "../../config/model.js";
import type { Manifest } from "../../config/sources/manifest.js";
import { sameProvider } from "../../config/sources/provider-source.js";
import { registryInUse } from "../../config/sources/registry-host.js";
import type { Constraint } from "../../config/sources/version.js";
import type { TestFile } from "../../config/tests/model.js";
import {
  loadWithRunModules,
  readTestFiles,
  runModules,
  versionsWithTests,
  type WithRunModules,
} from "../../config/tests/suite.js";
import { overrideWarnings } from "../../install/catalog.js";
import type { Installation } from "../../install/installation.js";
import { installModules } from "../../install/modules.js";
import { installProviders } from "../../install/providers.js";
import { workspacesInstead } from "../../run/existing-state.js";
import { readState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { toResult } from "../../run/result.js";
import { installationFor, spellingFor } from "../../run/self-init.js";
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
    /** Default: "tests". */
    testDirectory?: string;
    /** The source of a module to copy into the directory first, which must be empty. */
    fromModule?: string;
    /** Asked before state is copied to a new backend. */
    confirm?: (question: string) => Promise<boolean>;
  }>;

/** An error that bears only on planning is a warning here, so that a destroy can still follow. */
function reportProblems({ problems, deferred }: Config, diagnostics: Diagnostics): void {
  for (const found of problems) diagnostics.add(deferred.has(found) ? { ...found, severity: "warning" } : found);
}

/** What is wrong with the tests bears only on `test`. */
async function withAllModules(
  stack: Stack,
  installation: Installation,
  { tests, upgrade }: Readonly<{ tests: readonly TestFile[]; upgrade?: boolean }>,
): Promise<Stack> {
  const { defaultRegistry } = stack.config;
  const load = (manifest: Manifest): WithRunModules =>
    loadWithRunModules(tests, { ...stack, manifest, defaultRegistry });
  const { own, testProblems } = await installModules(installation, load, { upgrade });
  stack.request.diagnostics.warnOnce(...testProblems.filter(isError));
  return { ...stack, config: own };
}

function readTests(stack: Stack, testDirectory: string | undefined): TestFile[] {
  const found = new Diagnostics();
  const tests = readTestFiles(stack, testDirectory, found);
  stack.request.diagnostics.warnOnce(...found.all);
  return tests;
}

async function initState(stack: Stack, request: Request<InitOptions>): Promise<ProviderSource[]> {
  const { backendConfig = [], reconfigure = false, migrateState = false, forceCopy = false } = request;
  if (request.backend === false) {
    // No backend may be reached, but a local state still tells which providers are needed.
    return stack.config.root.module.backend || stack.config.root.module.encryption ? [] : readableSources(stack);
  }
  request.onEvent({ type: "install-phase", phase: "backend" });
  await initBackend(stack, {
    backendConfig,
    reconfigure,
    migrateState: migrateState || forceCopy,
    confirm: forceCopy ? () => Promise.resolve(true) : request.confirm,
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
  tests: readonly TestFile[],
): Map<ProviderSource, Constraint[]> {
  const byTerraform = registry === undefined && isBuiltByTerraform(inState);
  const defaultRegistry = byTerraform ? TERRAFORM_REGISTRY : stack.config.defaultRegistry;
  const needsLoading = byTerraform || runModules(tests).length > 0;
  const wanted = versionsWithTests(
    needsLoading ? loadWithRunModules(tests, { ...stack, defaultRegistry }) : stack.config,
    tests,
  );
  for (const source of inState) {
    if ([...wanted.keys()].some((other) => sameProvider(other, source))) continue;
    wanted.set(spellingFor(stack, source), []);
  }
  return wanted;
}

function checkOptions(request: Request<InitOptions>): void {
  const migrates = request.migrateState || request.forceCopy;
  if (request.upgrade && request.lockfileReadonly) {
    fail("invalid-option", "Conflicting options", "-upgrade changes the lock file, so it cannot be read-only.");
  }
  if (request.reconfigure && migrates) {
    fail(
      "invalid-option",
      "Conflicting options",
      "-reconfigure leaves the state behind and -migrate-state copies it. Choose one.",
    );
  }
  if (request.backend === false && migrates) {
    request.diagnostics.warn(
      "state-not-migrated",
      "State was not migrated",
      "With -backend=false, the backend and its state are left alone.",
    );
  }
}

async function openCopy(source: string, request: Request<InitOptions>): Promise<Stack> {
  const { copyFromModule, refuseCallsUpward } = await import("../../install/from-module.js");
  const empty = openStack(request);
  await copyFromModule(source, empty.config.defaultRegistry, await installationFor(empty));
  const copy = openStack(request);
  refuseCallsUpward(copy.config);
  return copy;
}

/** The default is never selected unasked, since the next destroy would go there. */
async function checkWorkspace(request: Request<InitOptions>): Promise<void> {
  // Setting up the backend may have selected another.
  const stack = openStack(request);
  const { workspace } = stack;
  const existing = await workspacesInstead(stack);
  if (!existing) return;
  const detail = `The selected workspace "${workspace}" does not exist. These do:\n${listSome(existing)}`;
  const missing = warning("workspace-missing", "No such workspace", detail);
  const orMake = withNext(missing, "To make it", "workspace", "new", workspace);
  request.diagnostics.add(withNext(orMake, "To choose another", "workspace", "select", "NAME"));
}

/** `empty` is set when the directory holds no configuration. */
export async function init(request: Request<InitOptions>): Promise<{ empty: boolean }> {
  const { diagnostics } = request;
  const { upgrade = false, lockfileReadonly, pluginDirs } = request;
  checkOptions(request);
  const opened = request.fromModule ? await openCopy(request.fromModule, request) : openStack(request);
  // Judged before any module is installed, since that records a registry too.
  const registry = registryInUse(opened.dir, opened.dataDir);
  const tests = readTests(opened, request.testDirectory);
  const outcome = { empty: !opened.config.exists && tests.length === 0 };
  const installation = await installationFor(opened);
  diagnostics.addAll(installation.cliConfig.warnings);
  const get = request.get !== false;
  if (get && opened.config.root.module.calls.size + runModules(tests).length > 0)
    installation.emit({ type: "install-phase", phase: "modules" });
  const stack = get ? await withAllModules(opened, installation, { tests, upgrade }) : opened;
  reportProblems(stack.config, diagnostics);
  if (diagnostics.hasErrors) return outcome;

  // Without a configuration, a backend that is recorded stays, and the state still needs its providers.
  const inState = stack.config.exists ? await initState(stack, request) : await readableSources(stack);
  if (outcome.empty && inState.length === 0) return outcome;
  installation.emit({ type: "install-phase", phase: "providers" });
  diagnostics.addAll(overrideWarnings(stack));
  const wanted = wantedProviders(stack, inState, registry, tests);
  await installProviders({ wanted, upgrade, lockfileReadonly, pluginDirs }, installation, diagnostics);
  const hasBackend = stack.config.exists && request.backend !== false;
  if (hasBackend && stack.workspace !== DEFAULT_WORKSPACE) await checkWorkspace(request);
  return outcome;
}

export type GetModulesOptions = StackOptions & Readonly<{ update?: boolean; testDirectory?: string }>;

/** Installs modules and nothing else. With `update`, those that are installed are fetched again. */
export async function getModules(request: Request<GetModulesOptions>): Promise<void> {
  const { diagnostics } = request;
  const opened = openStack(request);
  const tests = readTests(opened, request.testDirectory);
  const stack = await withAllModules(opened, await installationFor(opened), { tests, upgrade: request.update });
  reportProblems(stack.config, diagnostics);
}

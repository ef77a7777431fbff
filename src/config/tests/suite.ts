// Finds the test files, and the modules and providers that they need.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { ProviderSource } from "../../addresses/provider.js";
import { configError, type Diagnostic, type Diagnostics } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import { compareText } from "../../values/text.js";
import { ConfigProblems } from "../blocks/unreadable.js";
import { diskReader, relativeDir } from "../directories.js";
import { loadConfig, localDir, type LoadOptions } from "../load.js";
import type { Config, ModuleCall, ModuleNode } from "../model.js";
import { readManifest, staleness, type Manifest } from "../sources/manifest.js";
import { impliedSource } from "../sources/provider-source.js";
import { parseConstraints, type Constraint } from "../sources/version.js";
import { allModules, requiredVersions } from "../tree.js";
import { readTestFile, type TestedStack } from "./file.js";
import type { RunModule, TestFile } from "./model.js";

export const DEFAULT_TEST_DIRECTORY = "tests";

/** A `.tofutest` file hides the `.tftest` file of the same name. */
function testFileNames(names: readonly string[]): string[] {
  const all = new Set(names);
  return names.filter(
    (name) =>
      /^[^.].*\.(?:tf|tofu)test\.(?:hcl|json)$/.test(name) &&
      !(/\.tftest\.\w+$/.test(name) && all.has(name.replace(/\.tftest(\.\w+)$/, ".tofutest$1"))),
  );
}

/** The test files beside the root module and in the test directory, in the order of their names. */
export function readTestFiles(
  stack: TestedStack,
  testDirectory: string | undefined,
  diagnostics: Diagnostics,
): TestFile[] {
  const { dir } = stack;
  const found = new ConfigProblems();
  const read = diskReader(dir, testFileNames);
  const folder = relativeDir(dir, resolve(dir, testDirectory ?? DEFAULT_TEST_DIRECTORY));
  const inFolder = folder === "." ? [] : read(folder, found);
  if (!inFolder && folder !== DEFAULT_TEST_DIRECTORY)
    found.warn("invalid-option", "Test directory does not exist", `There is no directory ${folder}.`);
  const sources = [...(read(".", found) ?? []), ...(inFolder ?? [])].sort((a, b) => compareText(a.name, b.name));
  diagnostics.addAll(found.all);
  return sources.map((source) => readTestFile(source, stack, diagnostics));
}

export function runModules(files: readonly TestFile[]): RunModule[] {
  return files.flatMap(({ runs }) => runs.flatMap(({ module }) => module ?? []));
}

function below(manifest: Manifest, key: string): Manifest {
  const prefix = `${key}.`;
  return new Map(
    [...manifest].flatMap(([name, one]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), one] as const] : [],
    ),
  );
}

type SuiteOptions = LoadOptions & Readonly<{ defaultRegistry: string }>;

/** The module of a run block, as a root module. Undefined when it is not installed. */
export function loadRunModule({ key, call, source }: RunModule, options: SuiteOptions): Config | undefined {
  const manifest = options.manifest ?? readManifest(options.dataDir);
  const installed = manifest.get(key);
  const isCurrent = installed && !staleness(installed, source, call.version, options.defaultRegistry);
  const fetched = isCurrent ? installed.dir : undefined;
  const rootDir = source.kind === "local" ? localDir(".", source.path) : fetched;
  if (rootDir === undefined) return undefined;
  const config = loadConfig({ ...options, rootDir, manifest: below(manifest, key) });
  if (statSync(resolve(options.dir, rootDir), { throwIfNoEntry: false })?.isDirectory()) return config;
  if (source.kind !== "local") return undefined;
  const detail = `The module should be in "${rootDir}", but there is no such directory.`;
  return { ...config, problems: [configError("Unreadable module directory", detail, call.range)] };
}

function under(parent: ModuleNode, call: ModuleCall, node: ModuleNode): ModuleNode {
  const children = new Map<string, ModuleNode>();
  const moved = { ...node, parent, call, children, path: [...parent.path, call.name] };
  for (const [name, child] of node.children) if (child.call) children.set(name, under(moved, child.call, child));
  return moved;
}

/** For installing: the configuration with a call to each run block's module. */
export function loadWithRunModules(files: readonly TestFile[], options: SuiteOptions): WithRunModules {
  const config = loadConfig(options);
  const calls = new Map(config.root.module.calls);
  const children = new Map(config.root.children);
  const root = { ...config.root, children, module: { ...config.root.module, calls } };
  const uninstalled = [...config.uninstalled];
  const testProblems: Diagnostic[] = [];
  for (const module of runModules(files)) {
    const loaded = loadRunModule(module, options);
    calls.set(module.key, module.call);
    if (loaded) children.set(module.key, under(root, module.call, loaded.root));
    uninstalled.push(...(loaded?.uninstalled ?? [[]]).map((path) => [module.key, ...path]));
    testProblems.push(...(loaded?.problems ?? []));
  }
  return { ...config, root, uninstalled, own: config, testProblems };
}

/** `own` is without them. */
export type WithRunModules = Config & Readonly<{ own: Config; testProblems: readonly Diagnostic[] }>;

/** What a test file means by a provider's name, where the module under test does not say. */
export function sourceInTests({ root, defaultRegistry }: Config, name: string): ProviderSource {
  return root.module.requiredProviders.get(name)?.source ?? impliedSource(name, defaultRegistry);
}

/** The providers of a configuration that has its run blocks' modules, and those that its test files set up. */
export function versionsWithTests(config: Config, files: readonly TestFile[]): Map<ProviderSource, Constraint[]> {
  const wanted = requiredVersions(config);
  const names = new Set(allModules(config.root).flatMap(({ module }) => [...module.requiredProviders.keys()]));
  for (const { block, version, mock } of files.flatMap(({ providers }) => [...providers.values()])) {
    // A name that only another module knows may stand for a source of that module's choosing.
    if (mock || (names.has(block.name) && !config.root.module.requiredProviders.has(block.name))) continue;
    const constraints = getOrCreate(wanted, sourceInTests(config, block.name), () => []);
    constraints.push(...(version === undefined ? [] : (parseConstraints(version) ?? [])));
  }
  return wanted;
}

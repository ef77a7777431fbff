import { posix } from "node:path";
import { formatModulePath } from "../addresses/instance.js";
import { OPENTOFU_REGISTRY } from "../addresses/provider.js";
import { configError, DiagnosticError, Diagnostics, problem, withNext, type Diagnostic } from "../base/diagnostic.js";
import { distinctBy } from "../base/maps.js";
import { asPlainString } from "../hcl/static.js";
import { referencesIn } from "../lang/references.js";
import { variablesInDoubt, type WrittenCall } from "./blocks/calls.js";
import { resolveRequirement } from "./blocks/provider-blocks.js";
import {
  ANYTHING,
  BACKEND,
  ConfigProblems,
  ENCRYPTION,
  heldByModule,
  REQUIRED_PROVIDERS,
  type DoubtfulCall,
} from "./blocks/unreadable.js";
import { diskReader, followLinks, snapshotReader, type DirectoryReader } from "./directories.js";
import type {
  Config,
  ConfigSnapshot,
  ModuleCall,
  ModuleNode,
  ProviderRequirement,
  UnreadablePart,
  Variable,
} from "./model.js";
import { readModule, type WrittenModule } from "./module.js";
import { resolveCall } from "./sources/call-source.js";
import { readManifest, staleness, type Manifest } from "./sources/manifest.js";
import { parseModuleSource, type ModuleSource } from "./sources/module-source.js";
import { registryInUse } from "./sources/registry-host.js";
import { StaticValues, type StaticContext } from "./static-scope.js";
import { checkModule } from "./tree-checks.js";
import { allModules } from "./tree.js";

export const MAX_MODULE_DEPTH = 100;
const MAX_MODULES = 50_000;

export type LoadOptions = StaticContext &
  Readonly<{
    dataDir: string;
    /** Patterns for the arguments that guard an object, which unreadable text might set. */
    guardNames: readonly string[];
    /** In place of the modules.json on disk. */
    manifest?: Manifest;
    /** In place of the public registry that the stack's files show. */
    defaultRegistry?: string;
    /** Where the root module is, from `dir`, when a test takes another module for it. */
    rootDir?: string;
  }>;

type GrowingNode = ModuleNode & Readonly<{ children: Map<string, ModuleNode> }>;
type Pending = Readonly<{ node: GrowingNode; written: WrittenModule; calls: Map<string, ModuleCall> }>;

function identityOf({ summary, detail, range }: Diagnostic): string {
  return [range?.file.name, range?.start, summary, detail].join("\n");
}

export function localDir(from: string, path: string): string {
  return posix.join(from, path).replace(/(?<=.)\/$/, "");
}

/** A call whose source or version uses variables may well lead elsewhere on its next round. */
function leadsBack(parent: ModuleNode, call: WrittenCall, isTarget: (above: ModuleNode) => boolean): boolean {
  if ([call.source, call.version].some((part) => part && referencesIn(part).length > 0)) return false;
  for (let above: ModuleNode | undefined = parent; above; above = above.parent) if (isTarget(above)) return true;
  return false;
}

/** Falling back on a default could point a provider at another account. */
function withoutDefaults(
  variables: ReadonlyMap<string, Variable>,
  names: readonly string[],
): ReadonlyMap<string, Variable> {
  if (names.length === 0) return variables;
  const strip = (variable: Variable): Variable =>
    names.includes(variable.name) ? { ...variable, default: undefined } : variable;
  return new Map([...variables].map(([name, variable]) => [name, strip(variable)]));
}

class Loader {
  private readonly diagnostics = new ConfigProblems();
  private readonly unreadable: UnreadablePart[] = [];
  private readonly uninstalled: string[][] = [];
  private readonly moduleDirs = new Map<string, string>();
  private readonly parsed = new Map<string, WrittenModule | undefined>();
  /** Local calls that lead to no directory, by their path joined with dots. */
  private readonly missing = new Set<string>();
  private readonly pending: Pending[] = [];
  private readonly values: StaticValues;
  private readonly host: string;
  private readonly manifest: Manifest;

  constructor(
    private readonly options: LoadOptions,
    private readonly readDirectory: DirectoryReader,
    private readonly snapshot?: ConfigSnapshot,
  ) {
    const { dir, dataDir } = options;
    this.values = new StaticValues(options);
    this.host = options.defaultRegistry ?? this.tolerate(() => registryInUse(dir, dataDir)) ?? OPENTOFU_REGISTRY;
    this.manifest =
      options.manifest ?? (snapshot ? undefined : this.tolerate(() => readManifest(dataDir))) ?? new Map();
  }

  private tolerate<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      this.diagnostics.addAll(error.diagnostics);
      return undefined;
    }
  }

  /** A directory is parsed once, however many calls lead to it. */
  private read(dir: string): WrittenModule | undefined {
    if (this.parsed.has(dir)) return this.parsed.get(dir);
    const problems = new ConfigProblems(this.options.guardNames);
    const files = this.readDirectory(dir, problems);
    const written = files && readModule(files, this.host, problems);
    this.diagnostics.addAll(problems.all);
    this.parsed.set(dir, written);
    return written;
  }

  private place(written: WrittenModule, at: Omit<ModuleNode, "module" | "children">): GrowingNode {
    const calls = new Map<string, ModuleCall>();
    const variables = withoutDefaults(written.declarations.variables, at.call?.inDoubt ?? []);
    const computed = [...written.declarations.requiredProviders].filter(([, one]) => one.computed);
    const resolved = computed.length > 0 ? new Map(written.declarations.requiredProviders) : undefined;
    const requiredProviders = resolved ?? written.declarations.requiredProviders;
    const node = {
      ...at,
      module: { ...written.declarations, variables, calls, requiredProviders },
      children: new Map<string, ModuleNode>(),
    };
    this.pending.push({ node, written, calls });
    for (const entry of computed) resolved?.set(entry[0], this.requirement(node, entry));
    for (const part of written.problems.unreadable) {
      const rootOnly = part.mightHold === BACKEND || part.mightHold === ENCRYPTION;
      if (!rootOnly || !node.parent) this.unreadable.push({ ...part, modulePath: node.path });
    }
    return node;
  }

  /** A source in doubt could send a destroy to the wrong provider. */
  private requirement(node: ModuleNode, entry: readonly [string, ProviderRequirement]): ProviderRequirement {
    const inSource = new Diagnostics();
    const resolved = resolveRequirement(entry, this.values.scope(node), this.host, [inSource, this.diagnostics]);
    const [cause] = inSource.all;
    this.diagnostics.addAll(inSource.all);
    if (cause) this.unreadable.push({ modulePath: node.path, mightHold: REQUIRED_PROVIDERS, cause });
    return resolved;
  }

  private installedDir(path: string[], call: ModuleCall, source: ModuleSource): string | undefined {
    const installed = this.manifest.get(path.join("."));
    const stale = installed && staleness(installed, source, call.version, this.host);
    if (installed && !stale && this.read(installed.dir)) return installed.dir;
    const summary = { source: "Module source has changed", version: "Module version requirements have changed" };
    const state = stale ? `was installed for another ${stale}` : "is not installed";
    const detail = `${formatModulePath(path)} ${state}.`;
    const missing = problem(
      "module-not-installed",
      stale ? summary[stale] : "Module not installed",
      detail,
      call.range,
    );
    this.diagnostics.add(withNext(missing, "To install it, run", "init"));
    this.uninstalled.push(path);
    return undefined;
  }

  private locate(parent: ModuleNode, path: string[], written: WrittenCall): [ModuleCall, string?] {
    const key = path.join(".");
    const found = new Diagnostics();
    const { call, source } = resolveCall(written, this.values.scope(parent), this.host, found);
    if (this.snapshot) {
      const { moduleDirs } = this.snapshot;
      return [call, Object.hasOwn(moduleDirs, key) ? moduleDirs[key] : undefined];
    }
    this.diagnostics.addAll(found.all);
    const recorded = this.manifest.get(key)?.dir;
    if (!source) {
      // What was last installed for the call is the best evidence of the protections that its objects have.
      const [cause] = found.all;
      if (cause && !(recorded && this.read(recorded))) {
        this.unreadable.push({ modulePath: path, mightHold: ANYTHING, cause });
      }
      return [call, recorded];
    }
    if (source.kind !== "local") {
      // Each copy gets a directory of its own, so the loop must be seen before the next is fetched.
      const repeats = (above: ModuleNode): boolean =>
        above.call?.source === call.source && above.call.version === call.version;
      if (!leadsBack(parent, written, repeats)) return [call, this.installedDir(path, call, source)];
      this.refuse("Module calls itself", "This call leads to a module that it is inside, so it has no end.", written);
      return [call];
    }
    const dir = localDir(parent.dir, source.path);
    return [call, this.parsed.has(dir) ? dir : followLinks(this.options.dir, dir, recorded)];
  }

  private refuse(summary: string, detail: string, { range }: WrittenCall): false {
    const cause = configError(summary, detail, range);
    this.diagnostics.add(cause);
    this.unreadable.push({ modulePath: [], mightHold: ANYTHING, cause });
    return false;
  }

  private withinLimits(parent: ModuleNode, dir: string, written: WrittenCall): boolean {
    if (parent.path.length >= MAX_MODULE_DEPTH) {
      const detail = `Modules may call each other ${MAX_MODULE_DEPTH} levels deep.`;
      return this.refuse("Modules nested too deeply", detail, written);
    }
    if (this.pending.length >= MAX_MODULES) {
      const detail = `A configuration may have ${MAX_MODULES} module calls, counting nested ones.`;
      return this.refuse("Too many modules", detail, written);
    }
    if (leadsBack(parent, written, (above) => above.dir === dir)) {
      return this.refuse("Module calls itself", `This call leads back to "${dir}", so it has no end.`, written);
    }
    return true;
  }

  private expand({ node, written, calls }: Pending): void {
    for (const writtenCall of written.calls) {
      const path = [...node.path, writtenCall.name];
      const [call, dir] = this.locate(node, path, writtenCall);
      calls.set(call.name, call);
      if (dir === undefined || !this.withinLimits(node, dir, writtenCall)) continue;
      const child = this.read(dir);
      if (!child) {
        const detail = `${formatModulePath(path)} should be in "${dir}", but there is no such directory.`;
        this.diagnostics.invalid("Unreadable module directory", detail, call.range);
        this.missing.add(path.join("."));
        continue;
      }
      this.moduleDirs.set(path.join("."), dir);
      const placed = { ...call, inDoubt: variablesInDoubt(writtenCall, child.declarations.variables) };
      calls.set(call.name, placed);
      node.children.set(call.name, this.place(child, { path, dir, parent: node, call: placed }));
    }
  }

  /** What the module in a directory, or one that it calls, holds that a destroy must honour. */
  private heldBelow(start: string, startKey: string): string | undefined {
    const queue = new Map([[start, startKey]]);
    for (const [dir, key] of queue) {
      const problems = new ConfigProblems(this.options.guardNames);
      const written = this.parsed.get(dir) ?? readModule(this.readDirectory(dir, problems) ?? [], this.host, problems);
      if (written.problems.unreadable.length + written.problems.doubtfulCalls.length > 0) return ANYTHING;
      const held = heldByModule(written.files.map(({ text }) => text).join("\n"), this.options.guardNames);
      if (held) return held;
      for (const { name, source } of written.calls) {
        const inner = this.guessDir(dir, `${key}.${name}`, source && asPlainString(source));
        if (inner === undefined || queue.size > MAX_MODULES) return ANYTHING;
        if (!queue.has(inner)) queue.set(inner, `${key}.${name}`);
      }
    }
    return undefined;
  }

  private guessDir(from: string, key: string, text: string | undefined): string | undefined {
    const source = text === undefined ? undefined : parseModuleSource(text, this.host);
    if (source?.kind === "local") return localDir(from, source.path);
    return this.moduleDirs.get(key) ?? this.manifest.get(key)?.dir;
  }

  /** A call that was not read whole matters only if the module that it leads to holds something that does. */
  private judgeCall(node: ModuleNode, { name, isNameSure, source, cause }: DoubtfulCall): void {
    const key = [...node.path, name].join(".");
    if (source === undefined && this.missing.has(key)) return;
    const dir = name === undefined ? undefined : this.guessDir(node.dir, key, source);
    const held = dir === undefined ? ANYTHING : this.heldBelow(dir, key);
    const modulePath = isNameSure && name !== undefined ? [...node.path, name] : node.path;
    if (held) this.unreadable.push({ modulePath, mightHold: `a module with ${held}`, cause });
  }

  load(): Config {
    const { rootDir = "." } = this.options;
    const written = this.read(rootDir) ?? readModule([], this.host);
    const root = this.place(written, { path: [], dir: rootDir });
    for (const item of this.pending) this.expand(item);
    for (const item of this.pending) {
      for (const doubtful of item.written.problems.doubtfulCalls) this.judgeCall(item.node, doubtful);
    }
    for (const node of allModules(root)) checkModule(node, this.diagnostics);
    const files = [...this.parsed.values()].flatMap((module) => module?.files ?? []);
    return {
      root,
      problems: distinctBy(this.diagnostics.all, identityOf),
      unreadable: distinctBy(this.unreadable, ({ modulePath, mightHold, cause }) =>
        [modulePath.join("."), mightHold, identityOf(cause)].join("\n"),
      ),
      deferred: new Set(
        [this.diagnostics, ...this.pending.map((item) => item.written.problems)].flatMap(({ deferred }) => deferred),
      ),
      uninstalled: this.uninstalled,
      defaultRegistry: this.host,
      exists: written.files.length > 0 || written.problems.hasErrors,
      snapshot: { files, moduleDirs: Object.fromEntries(this.moduleDirs) },
    };
  }
}

/** Never throws for what is in the files: all that is wrong is in `problems`, and all that can be read is kept. */
export function loadConfig(options: LoadOptions): Config {
  return new Loader(options, diskReader(options.dir)).load();
}

export function configFromSnapshot(snapshot: ConfigSnapshot, options: LoadOptions): Config {
  return new Loader(options, snapshotReader(snapshot), snapshot).load();
}

// Installs every module that is not local, one level of calls at a time, and keeps modules.json.
import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { formatModulePath } from "../addresses/instance.js";
import { fail, isError, present, type Diagnostic } from "../base/diagnostic.js";
import { ignoreErrors, mapAtOnce, rethrow } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { relativeDir } from "../config/directories.js";
import { namesIn } from "../config/files.js";
import type { Config, ModuleCall, ModuleNode } from "../config/model.js";
import {
  formatManifest,
  manifestPath,
  readManifest,
  TEST_MODULES,
  type InstalledModule,
  type Manifest,
} from "../config/sources/manifest.js";
import {
  formatModuleSource,
  holdsCredentials,
  joinSubdirs,
  leadsUp,
  parseModuleSource,
  withoutCredentials,
  type RegistrySource,
  type RemoteSource,
} from "../config/sources/module-source.js";
import { allModules, moduleAt } from "../config/tree.js";
import { isIdentifier } from "../hcl/scanner.js";
import { DOWNLOADS_AT_ONCE, type Installation } from "./installation.js";
import { fetchPackage, type PackageLocation } from "./sources/fetch.js";
import { findRelease, type ModuleRelease } from "./sources/registry.js";
import { copyTree, linkInto, moveInto, removeAbandoned, replaceFile, withStaging } from "./staging.js";

type Fetched = Readonly<{ root: string; subdir: string }>;

/** A `*` stands for the only directory at its level, as when an archive wraps its files in one. */
export function resolveSubdir(root: string, subdir: string): string {
  let found = "";
  for (const part of subdir.split("/")) {
    const [only, another] = part === "*" ? namesIn(join(root, found)) : [part];
    found = posix.join(found, only ?? part);
    if (another !== undefined || !statSync(join(root, found), { throwIfNoEntry: false })?.isDirectory()) {
      fail("install-failed", "Module subdirectory not found", `The package has no single directory "${subdir}".`);
    }
  }
  // A repository may hold a link to anywhere. A package that is itself a link is the user's own directory.
  if (!lstatSync(root).isSymbolicLink() && leadsUp(relativeDir(realpathSync(root), realpathSync(join(root, found))))) {
    fail("install-failed", "Module subdirectory not found", `"${subdir}" is a link that leads outside the package.`);
  }
  return found;
}

const isOfTests = (key: string): boolean => key.startsWith(`${TEST_MODULES}.`);

class ModuleInstaller {
  private readonly releases = new Map<string, Promise<ModuleRelease>>();
  /** A package that several calls use is fetched once. */
  private readonly packages = new Map<string, Promise<Fetched>>();

  constructor(
    private readonly installation: Installation,
    private readonly manifest: Map<string, InstalledModule>,
  ) {}

  private async release(
    source: RegistrySource | RemoteSource,
    constraint = "",
  ): Promise<Partial<ModuleRelease> & Pick<ModuleRelease, "location">> {
    if (source.kind === "remote") return { location: { ...source, subdir: "" } };
    const key = `${source.host}/${source.id} ${constraint}`;
    return getOrCreate(this.releases, key, () => findRelease(source, constraint, this.installation.services));
  }

  private async place(location: PackageLocation, root: string): Promise<string> {
    const address = location.kind === "archive" ? location.url.href : formatModuleSource(location);
    const earlier = this.packages.get(address);
    const stage = <T>(fill: (fresh: string) => Promise<T>): Promise<T> =>
      withStaging(join(this.installation.dataDir, "modules"), async (staging) => {
        const result = await fill(join(staging, "package"));
        await moveInto(join(staging, "package"), root);
        return result;
      });
    if (!earlier) {
      const fetched = stage(async (fresh) => ({
        root,
        subdir: await fetchPackage(location, fresh, this.installation),
      }));
      this.packages.set(address, fetched);
      return (await fetched).subdir;
    }
    const first = await earlier;
    const isLink = lstatSync(first.root).isSymbolicLink();
    await stage((fresh) => (isLink ? linkInto(realpathSync(first.root), fresh) : copyTree(first.root, fresh)));
    return first.subdir;
  }

  async install(path: readonly string[], call: ModuleCall, source: RegistrySource | RemoteSource): Promise<void> {
    const { dataDir, env, emit } = this.installation;
    const key = path.join(".");
    if (!path.every((name) => isIdentifier(name) || (isOfTests(name) && !/[\\/]/.test(name))))
      fail("install-failed", "Invalid module instance name", "The name cannot be that of a directory.");
    const { version, location } = await this.release(source, call.version);
    const root = join(dataDir, "modules", key);
    const subdir = resolveSubdir(root, joinSubdirs(await this.place(location, root), source.subdir));
    // This becomes `path.module`, so it keeps the user's spelling of the data directory, as the stock engines do.
    const dir = posix.join((env.TF_DATA_DIR || ".terraform").replaceAll(sep, "/"), "modules", key, subdir);
    const installed = { source: formatModuleSource(source), version, dir };
    this.manifest.set(key, installed);
    emit({ type: "install-module", key, ...installed, source: withoutCredentials(installed.source) });
  }
}

/** The stock engines want a record of local modules too. A local path may not leave the package that it is in. */
function recordTree(config: Config, installed: Manifest): Manifest {
  // A call that cannot be read today is not gone, and a destroy goes by its record.
  const isDoubtful = config.problems.some(isError);
  // The modules of tests stay too, since not every command reads the test files.
  const manifest = new Map([...installed].filter(([key]) => isDoubtful || isOfTests(key)));
  const inPackage = new Map<ModuleNode | undefined, string>();
  for (const node of allModules(config.root)) {
    const key = node.path.join(".");
    const source = node.call && parseModuleSource(node.call.source, config.defaultRegistry);
    const record = source?.kind === "local" ? { source: source.path, dir: node.dir } : installed.get(key);
    if (record) manifest.set(key, record);
    const above = inPackage.get(node.parent);
    if (source && source.kind !== "local") inPackage.set(node, source.subdir);
    else if (source && above !== undefined) inPackage.set(node, joinSubdirs(above, source.path));
    if (leadsUp(inPackage.get(node) ?? "")) {
      const detail = `${formatModulePath(node.path)} leads outside the package that its caller came from.`;
      fail("install-failed", "Local module path escapes module package", detail, node.call?.range);
    }
  }
  return manifest;
}

function readOrStartAfresh(dataDir: string): Manifest {
  try {
    return readManifest(dataDir);
  } catch (error) {
    return ignoreErrors(error) ?? new Map();
  }
}

function writeManifest(dataDir: string, manifest: Manifest): void {
  const isSecret = [...manifest.values()].some(({ source }) => holdsCredentials(source));
  replaceFile(manifestPath(dataDir), formatManifest(manifest), isSecret ? 0o600 : undefined);
}

/** Drops the records of these calls, and of all that is below them. */
function forget(manifest: Map<string, InstalledModule>, keys: ReadonlySet<string>): void {
  for (const key of manifest.keys()) {
    const names = key.split(".");
    if (names.some((_, depth) => keys.has(names.slice(0, depth + 1).join(".")))) manifest.delete(key);
  }
}

/** `load` reads the configuration with the given modules. Gives the configuration with all of them. */
export async function installModules<T extends Config>(
  installation: Installation,
  load: (manifest: Manifest) => T,
  { upgrade }: Readonly<{ upgrade?: boolean }>,
): Promise<T> {
  const { dataDir } = installation;
  await removeAbandoned(join(dataDir, "modules"));
  const manifest = new Map(upgrade ? [] : readOrStartAfresh(dataDir));
  const installer = new ModuleInstaller(installation, manifest);
  const tried = new Set<string>();
  for (;;) {
    const config = load(manifest);
    const wanted = config.uninstalled.filter((callPath) => !tried.has(callPath.join(".")));
    if (wanted.length === 0) {
      const recorded = recordTree(config, manifest);
      if (recorded.size > 0 || existsSync(manifestPath(dataDir))) writeManifest(dataDir, recorded);
      return config;
    }
    const keys = new Set(wanted.map((callPath) => callPath.join(".")));
    for (const key of keys) tried.add(key);
    // A record goes before its files change, so that a run which is cut short leaves none that is wrong.
    forget(manifest, keys);
    writeManifest(dataDir, manifest);
    await mapAtOnce(wanted, DOWNLOADS_AT_ONCE, async (callPath) => {
      const caller = moduleAt(config.root, callPath.slice(0, -1));
      const call = present(caller?.module.calls.get(callPath.at(-1) ?? ""), "the call");
      const source = present(parseModuleSource(call.source, config.defaultRegistry), "the call's source");
      if (source.kind === "local") return;
      const about = `${formatModulePath(callPath)} could not be installed from ${withoutCredentials(call.source)}.`;
      const inContext = (cause: Diagnostic): Diagnostic => ({
        ...cause,
        detail: `${about} ${cause.detail}`,
        range: call.range,
      });
      await installer.install(callPath, call, source).catch((error) => rethrow(error, inContext));
    }).finally(() => writeManifest(dataDir, manifest));
  }
}

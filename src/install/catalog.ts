// Finds the providers that `init`, ours or a stock engine's, has left in a directory.
import { statSync } from "node:fs";
import { shortSource, type ProviderSource } from "../addresses/provider.js";
import { readRemoteState } from "../backends/remote-state.js";
import type { Code } from "../base/codes.js";
import { fail, messageOf, problem, raise, warning, withNext, type Diagnostic } from "../base/diagnostic.js";
import type { Environment } from "../config/files.js";
import type { Config } from "../config/model.js";
import { sameProvider, spellingsOf } from "../config/sources/provider-source.js";
import { LOCK_FILE } from "../config/sources/registry-host.js";
import { formatConstraints, satisfies } from "../config/sources/version.js";
import { requiredVersions } from "../config/tree.js";
import { loadCliConfig } from "../config/user/cli-config.js";
import { createCatalog, type CatalogOptions } from "../providers/catalog.js";
import type { ProviderBinary, ProviderLocation } from "../providers/locator.js";
import type { ProviderCatalog } from "../providers/provider.js";
import { attachedProviders } from "./attached.js";
import { fileIdentity, packageChecksum, userCacheDir } from "./checksum.js";
import { findProgram, installedDir, programName } from "./layout.js";
import { readLocks, type ProviderLock } from "./lock-file.js";

export type Workplace = Readonly<{ dir: string; dataDir: string; env: Environment }>;

function needsInstalling(code: Code, summary: string, detail: string): never {
  return raise(withNext(problem(code, summary, detail), "To install it, run", "init"));
}

function binaryAt(path: string, source: ProviderSource): Omit<ProviderBinary, "verify"> {
  return { kind: "executable", source, path, cacheKey: `${source}-${fileIdentity(statSync(path, { bigint: true }))}` };
}

async function verifyPackage(dir: string, source: ProviderSource, lock: ProviderLock, env: Environment): Promise<void> {
  if (lock.hashes.length === 0) return;
  const checksum = await packageChecksum(dir, userCacheDir(env)).catch((error) =>
    fail(
      "provider-not-installed",
      "Provider cannot be read",
      `The files of ${source} in ${dir} cannot be read: ${messageOf(error)}.`,
    ),
  );
  if (lock.hashes.includes(checksum)) return;
  needsInstalling(
    "lock-file-mismatch",
    "Provider does not match the lock file",
    `The checksum of ${source} ${lock.version} in ${dir} is ${checksum}, which ${LOCK_FILE} does not list. ` +
      "Its files were changed, or the lock file was made on another platform.",
  );
}

function locateInstalled({ dir, dataDir, env }: Workplace, wanted: ProviderSource): ProviderBinary {
  const locks = readLocks(dir);
  let absent: string | undefined;
  for (const source of spellingsOf(wanted)) {
    const lock = locks.get(source);
    if (!lock) continue;
    const { version } = lock;
    for (const spelling of spellingsOf(source)) {
      const home = installedDir(dataDir, spelling, version);
      const path = findProgram(home, source);
      absent ??= `${LOCK_FILE} selects ${source} ${version}, but ${home} does not hold it.`;
      if (!path) continue;
      let verified: Promise<void> | undefined;
      return {
        ...binaryAt(path, source),
        version,
        verify: () => (verified ??= verifyPackage(home, source, lock, env)),
      };
    }
  }
  return needsInstalling(
    "provider-not-installed",
    "Provider is not installed",
    absent ?? `${LOCK_FILE} selects no version of ${wanted}.`,
  );
}

export function overrideDir(
  overrides: ReadonlyMap<ProviderSource, string>,
  source: ProviderSource,
): string | undefined {
  return spellingsOf(source).flatMap((spelling) => overrides.get(spelling) ?? [])[0];
}

/** Throws a `DiagnosticError` that says why the provider cannot be used. */
export function locateProvider(place: Workplace, source: ProviderSource): ProviderLocation {
  const attached = attachedProviders(place.env).find((provider) => sameProvider(provider.source, source));
  if (attached) return { ...attached, source };
  const override = overrideDir(loadCliConfig(place).devOverrides, source);
  if (override === undefined) return locateInstalled(place, source);
  const path =
    findProgram(override, source) ??
    fail(
      "provider-not-installed",
      "Provider is not installed",
      `dev_overrides sends ${source} to ${override}, which has no ${programName(source)}.`,
    );
  return { ...binaryAt(path, source), verify: () => Promise.resolve() };
}

export function openCatalog(
  options: Workplace & Partial<Pick<CatalogOptions, "readRemoteState" | "onLog" | "usesStore">>,
): ProviderCatalog {
  const { dir, env } = options;
  return createCatalog({
    dir,
    env,
    onLog: options.onLog,
    usesStore: options.usesStore,
    cacheDir: userCacheDir(env),
    locate: (source) => locateProvider(options, source),
    readRemoteState:
      options.readRemoteState ??
      ((type, settings, workspace) => readRemoteState(type, settings, workspace, { dir, env })),
  });
}

export function overrideWarnings(place: Workplace): Diagnostic[] {
  const lines = [...loadCliConfig(place).devOverrides].map(([source, dir]) => `\n  ${shortSource(source)} in ${dir}`);
  const detail = `These providers come from dev_overrides, unchecked, and may differ from any release:${lines.join("")}`;
  return lines.length > 0
    ? [warning("provider-overridden", "Provider development overrides are in effect", detail)]
    : [];
}

/** An error for each provider whose selected version the configuration no longer allows. */
export function selectionProblems(config: Config, catalog: ProviderCatalog): Diagnostic[] {
  return [...requiredVersions(config)].flatMap(([source, constraints]) => {
    const version = constraints.length > 0 ? catalog.version(source) : undefined;
    if (version === undefined || satisfies(version, constraints, "provider")) return [];
    const detail = `${LOCK_FILE} selects ${source} ${version}, but the configuration asks for "${formatConstraints(constraints)}".`;
    const mismatch = problem("lock-file-mismatch", "Inconsistent dependency lock file", detail);
    return [withNext(mismatch, "To select another version, run", "init", "-upgrade")];
  });
}

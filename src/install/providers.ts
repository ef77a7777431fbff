// Selects a version of each provider, installs it, and keeps the lock file.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { BUILT_IN_PROVIDER, OPENTOFU_REGISTRY, type ProviderSource } from "../addresses/provider.js";
import { fail, problem, raise, withNext, type Diagnostics } from "../base/diagnostic.js";
import { mapAtOnce } from "../base/errors.js";
import { parseProviderSource, sameProvider } from "../config/sources/provider-source.js";
import { LOCK_FILE } from "../config/sources/registry-host.js";
import { formatConstraints, newestSatisfying, satisfies, type Constraint } from "../config/sources/version.js";
import { attachedProviders } from "./attached.js";
import { overrideDir } from "./catalog.js";
import { DOWNLOADS_AT_ONCE, type Installation } from "./installation.js";
import { formatLocks, readLocks, writeLocks, type Locks, type ProviderLock } from "./lock-file.js";
import { originsOf } from "./origins/origins.js";
import type { PackageOrigin } from "./origins/package.js";
import { installProvider } from "./provider-install.js";

export type ProviderRequest = Readonly<{
  wanted: ReadonlyMap<ProviderSource, readonly Constraint[]>;
  /** `wanted` is only some of the stack's providers, so the lock file's other entries and its versions stand. */
  partial?: boolean;
  upgrade?: boolean;
  lockfileReadonly?: boolean;
  pluginDirs?: readonly string[];
}>;

const UNAVAILABLE = "Failed to query available provider packages";

async function newestVersion(
  source: ProviderSource,
  constraints: readonly Constraint[],
  origins: readonly PackageOrigin[],
): Promise<string> {
  const versions = (await Promise.all(origins.map((origin) => origin.versions(source)))).flat();
  const version = newestSatisfying(versions, constraints, "provider");
  if (version) return version.replace(/^v/, "");
  const places = origins.map((origin) => origin.describe(source)).join(", ");
  if (versions.length === 0) {
    const advice =
      "If it is not under that namespace, give its source in required_providers, in each module that uses it.";
    return fail("install-failed", UNAVAILABLE, `${source} was not found in ${places}. ${advice}`);
  }
  const newest = newestSatisfying(versions, [], "provider") ?? versions.at(-1);
  const wanted = constraints.length > 0 ? `meets "${formatConstraints(constraints)}"` : "is a full release";
  return fail(
    "install-failed",
    UNAVAILABLE,
    `No version of ${source} in ${places} ${wanted}. The newest is ${newest}.`,
  );
}

/** The locked version, which must meet the constraints, or else the newest that does. */
export async function selectVersion(
  source: ProviderSource,
  constraints: readonly Constraint[],
  lock: ProviderLock | undefined,
  origins: () => PackageOrigin[],
): Promise<string> {
  if (source.startsWith("terraform.io/builtin/"))
    fail("install-failed", UNAVAILABLE, `There is no built-in provider ${source}.`);
  // It may come from the state, and it becomes part of a path and of a URL.
  if (!parseProviderSource(source, OPENTOFU_REGISTRY))
    fail("install-failed", UNAVAILABLE, `"${source}" is not a provider's address.`);
  if (!lock) return newestVersion(source, constraints, origins());
  if (constraints.length === 0 || satisfies(lock.version, constraints, "provider")) return lock.version;
  const detail = `${LOCK_FILE} selects ${source} ${lock.version}, which does not meet "${formatConstraints(constraints)}".`;
  return raise(
    withNext(problem("install-failed", UNAVAILABLE, detail), "To select another version", "init", "-upgrade"),
  );
}

async function provide(
  source: ProviderSource,
  prior: ProviderLock | undefined,
  request: ProviderRequest,
  installation: Installation,
  diagnostics: Diagnostics,
): Promise<ProviderLock> {
  const constraints = request.wanted.get(source) ?? [];
  const origins = (): PackageOrigin[] => {
    const all = originsOf(source, installation, request.pluginDirs ?? [], diagnostics);
    return all.length > 0
      ? all
      : fail("install-failed", UNAVAILABLE, `No method in provider_installation covers ${source}.`);
  };
  const kept = request.upgrade ? undefined : prior;
  const version = await selectVersion(source, kept && request.partial ? [] : constraints, kept, origins);
  const locked = prior?.version === version ? prior.hashes : [];
  const hashes = await installProvider({ source, version, locked }, origins, installation);
  // The stock engines leave an entry alone while the installed copy matches it.
  if (prior && hashes.length === locked.length) return prior;
  return { version, hashes, constraints: kept && request.partial ? kept.constraints : formatConstraints(constraints) };
}

function refuseChanges(prior: Locks, sources: readonly ProviderSource[]): void {
  const changed = [
    ...sources.filter((source) => !prior.has(source)),
    ...[...prior.keys()].filter((source) => !sources.includes(source)),
  ];
  if (changed.length === 0) return;
  const detail = `${LOCK_FILE} is read-only, but its entries for these providers would change: ${changed.join(", ")}.`;
  fail("lock-file-mismatch", "Provider dependency changes detected", `${detail} Run init without -lockfile=readonly.`);
}

/** The lock file changes only when every provider was installed. */
export async function installProviders(
  request: ProviderRequest,
  installation: Installation,
  diagnostics: Diagnostics,
): Promise<void> {
  const { dir, env, cliConfig, emit } = installation;
  const prior = readLocks(dir);
  const attached = attachedProviders(env);
  const isSupplied = (source: ProviderSource): boolean =>
    source === BUILT_IN_PROVIDER ||
    overrideDir(cliConfig.devOverrides, source) !== undefined ||
    attached.some((provider) => sameProvider(provider.source, source));
  const sources = [...request.wanted.keys()].filter((source) => !isSupplied(source)).sort();
  const locks = new Map([...prior].filter(([source]) => request.partial || request.wanted.has(source)));
  if (request.lockfileReadonly) refuseChanges(prior, [...new Set([...sources, ...locks.keys()])]);

  await mapAtOnce(sources, DOWNLOADS_AT_ONCE, async (source) => {
    locks.set(source, await provide(source, prior.get(source), request, installation, diagnostics));
  });

  if (formatLocks(locks) === formatLocks(prior)) return;
  if (request.lockfileReadonly) {
    const detail = `${LOCK_FILE} is read-only, so the checksums and constraints found in this run were not recorded.`;
    diagnostics.warn("lock-file-mismatch", "Provider lock file not updated", detail);
    return;
  }
  const created = !existsSync(join(dir, LOCK_FILE));
  writeLocks(dir, locks);
  emit({ type: "install-lock-file", created });
}

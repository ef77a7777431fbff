// Puts one version of one provider into `.terraform`.
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { ProviderSource } from "../addresses/provider.js";
import { problem, raise, withNext } from "../base/diagnostic.js";
import { LOCK_FILE } from "../config/sources/registry-host.js";
import { accepts, describePackage, findPackage, requireProgram, UNPACKED, unpackPackage } from "./archives/unpack.js";
import { packageChecksum, userCacheDir } from "./checksum.js";
import type { ProviderProvenance } from "./events.js";
import type { Installation } from "./installation.js";
import { findProgram, installedDir, packageDir } from "./layout.js";
import type { PackageOrigin, ProviderPackage } from "./origins/package.js";
import { PLATFORM } from "./platform.js";
import { linkInto, moveInto, removeAbandoned, withStaging } from "./staging.js";

/** `locked` is what the lock file lists for this version; with none, any package is accepted. */
type Selection = Readonly<{ source: ProviderSource; version: string; locked: readonly string[] }>;

type Installed = Readonly<{ origin: ProviderProvenance; hashes: readonly string[]; signedBy?: string }>;

function checkLocked(
  { source, version, locked }: Selection,
  actual: readonly (string | undefined)[],
  from: string,
): void {
  if (accepts(locked, actual)) return;
  const detail =
    `${source} ${version} from ${from} has the checksum ${actual[0]}, which ${LOCK_FILE} does not list. ` +
    `The package was changed, or the lock file has no checksum for ${PLATFORM}.`;
  const mismatch = problem("lock-file-mismatch", "Provider does not match the lock file", detail);
  raise(withNext(mismatch, "To add the checksums that its registry publishes", "providers", "lock", source));
}

/** A link that is its own source would be lost by making it again. */
async function link(from: string, target: string): Promise<void> {
  const isItself =
    lstatSync(target, { throwIfNoEntry: false })?.isDirectory() && realpathSync(from) === realpathSync(target);
  if (!isItself) await linkInto(realpathSync(from), target);
}

/** Another run may be using the same copy in a shared cache, or have just put it there. */
async function moveUnlessThere(unpacked: string, home: string, checksum: string): Promise<void> {
  const isThere = async (): Promise<boolean> => existsSync(home) && (await packageChecksum(home)) === checksum;
  if (await isThere()) return;
  await moveInto(unpacked, home).catch(async (error) => {
    if (!(await isThere())) throw error;
  });
}

async function installArchive(
  selection: Selection,
  found: ProviderPackage,
  installation: Installation,
): Promise<Installed> {
  const { source, version } = selection;
  const { dataDir, cliConfig } = installation;
  const root = cliConfig.pluginCacheDir ?? join(dataDir, "providers");
  await removeAbandoned(root);
  return withStaging(root, async (staging) => {
    const { checksum, zipHash, hashes } = await unpackPackage(source, found, staging, installation);
    checkLocked(selection, [checksum, zipHash], describePackage(found));
    const home = packageDir(root, source, version);
    await moveUnlessThere(join(staging, UNPACKED), home, checksum);
    if (cliConfig.pluginCacheDir) await link(home, installedDir(dataDir, source, version));
    return found.kind === "download"
      ? { origin: "download", hashes, signedBy: found.signedBy }
      : { origin: "mirror", hashes };
  });
}

async function install(
  selection: Selection,
  origins: () => PackageOrigin[],
  installation: Installation,
): Promise<Installed> {
  const { source, version, locked } = selection;
  const { dataDir, env, cliConfig, emit } = installation;
  const target = installedDir(dataDir, source, version);
  const checksumIn = async (dir: string): Promise<string[]> =>
    findProgram(dir, source) ? [await packageChecksum(dir, userCacheDir(env))] : [];
  const isLocked = (hashes: readonly string[]): boolean => hashes.some((hash) => locked.includes(hash));

  if (locked.length > 0 && isLocked(await checksumIn(target))) return { origin: "present", hashes: [] };
  // Without a checksum from the lock file, a cached copy is only as good as whoever can write to the cache.
  if (cliConfig.pluginCacheDir && (locked.length > 0 || cliConfig.cacheMayBreakLockFile)) {
    const cached = packageDir(cliConfig.pluginCacheDir, source, version);
    const hashes = await checksumIn(cached);
    if (hashes.length > 0 && (locked.length === 0 || isLocked(hashes))) {
      await link(cached, target);
      return { origin: "cache", hashes };
    }
  }

  emit({ type: "install-provider-start", source, version });
  const found = await findPackage({ source, version, platform: PLATFORM }, origins());
  if (found.kind !== "directory") return installArchive(selection, found, installation);
  requireProgram(found.path, source, found.path);
  const hashes = await checksumIn(found.path);
  checkLocked(selection, hashes, found.path);
  await link(found.path, target);
  return { origin: "mirror", hashes };
}

/** Gives the checksums for the lock file. `origins` is asked for only when the package is not at hand. */
export async function installProvider(
  selection: Selection,
  origins: () => PackageOrigin[],
  installation: Installation,
): Promise<string[]> {
  const { source, version, locked } = selection;
  const { origin, hashes, signedBy } = await install(selection, origins, installation);
  installation.emit({ type: "install-provider", source, version, origin, signedBy });
  return [...locked, ...hashes];
}

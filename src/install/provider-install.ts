// Puts one version of one provider into `.terraform`.
import { chmodSync, existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ProviderSource } from "../addresses/provider.js";
import { fail } from "../base/diagnostic.js";
import { describeUrl } from "../base/http/url.js";
import { LOCK_FILE } from "../config/registry-host.js";
import { extractArchive } from "./archive.js";
import { hashFile, packageChecksum, userCacheDir } from "./checksum.js";
import type { ProviderProvenance } from "./events.js";
import type { Installation } from "./installation.js";
import { findProgram, installedDir, packageDir, programName } from "./layout.js";
import { PLATFORM } from "./platform.js";
import type { PackageOrigin, ProviderPackage } from "./origins/package.js";
import { linkInto, moveInto, removeAbandoned, withStaging } from "./staging.js";

/** `locked` is what the lock file lists for this version; with none, any package is accepted. */
type Selection = Readonly<{ source: ProviderSource; version: string; locked: readonly string[] }>;

type Installed = Readonly<{ origin: ProviderProvenance; hashes: readonly string[]; signedBy?: string }>;

/** An empty list accepts anything. */
function accepts(accepted: readonly string[], actual: readonly string[]): boolean {
  return accepted.length === 0 || actual.some((hash) => accepted.includes(hash));
}

function checkLocked({ source, version, locked }: Selection, actual: readonly string[], from: string): void {
  if (accepts(locked, actual)) return;
  fail(
    "lock-file-mismatch",
    "Provider does not match the lock file",
    `${source} ${version} from ${from} has the checksum ${actual[0]}, which ${LOCK_FILE} does not list. ` +
      `The package was changed, or the lock file has no checksum for ${PLATFORM}. If you trust the package, ` +
      "add that checksum to the provider's hashes.",
  );
}

function requireProgram(dir: string, source: ProviderSource, from: string): string {
  const detail = `The package of ${source} from ${from} has no file named ${programName(source)}.`;
  return findProgram(dir, source) ?? fail("install-failed", "Invalid provider package", detail);
}

async function findPackage(
  { source, version }: Selection,
  origins: readonly PackageOrigin[],
): Promise<ProviderPackage> {
  for (const origin of origins) {
    const found = await origin.find(source, version);
    if (found) return found;
  }
  const places = origins.map((origin) => origin.describe(source)).join(", ");
  return fail(
    "install-failed",
    "Provider package not found",
    `There is no ${source} ${version} for ${PLATFORM} in ${places}.`,
  );
}

/** A link that is its own source would be lost by making it again. */
async function link(from: string, target: string): Promise<void> {
  const isItself =
    lstatSync(target, { throwIfNoEntry: false })?.isDirectory() && realpathSync(from) === realpathSync(target);
  if (!isItself) await linkInto(realpathSync(from), target);
}

/** Gives the package's `h1:` checksum, and the archive's `zh:`. A wrong archive is refused unopened, where that can be told. */
async function unpackChecked(
  archive: string,
  target: string,
  { source, from, expected }: Readonly<{ source: ProviderSource; from: string; expected: readonly string[] }>,
): Promise<[checksum: string, zipHash: string]> {
  const refuse = (): never =>
    fail(
      "untrusted-package",
      "Provider package cannot be trusted",
      `${from} does not have the checksum that was published for it.`,
    );
  const zipHash = `zh:${await hashFile(archive)}`;
  if (!expected.some((hash) => hash.startsWith("h1:")) && !accepts(expected, [zipHash])) refuse();
  await extractArchive("zip", archive, target, from);
  const program = requireProgram(target, source, from);
  chmodSync(program, statSync(program).mode | 0o111);
  const checksum = await packageChecksum(target);
  return accepts(expected, [checksum, zipHash]) ? [checksum, zipHash] : refuse();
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
  const { dataDir, cliConfig, services, emit } = installation;
  const root = cliConfig.pluginCacheDir ?? join(dataDir, "providers");
  const download = found.kind === "download" ? found : undefined;
  const from = found.kind === "download" ? describeUrl(found.url) : found.path;
  const { expected = [], vouched = [], signedBy } = download ?? {};
  await removeAbandoned(root);
  return withStaging(root, async (staging) => {
    const archive = found.kind === "download" ? join(staging, "package.zip") : found.path;
    const onProgress = (received: number, total?: number): void =>
      emit({ type: "install-download", source, received, total });
    if (download) await services.http.download(download.url, archive, { ...download, onProgress });

    const unpacked = join(staging, "package");
    const [checksum, zipHash] = await unpackChecked(archive, unpacked, { source, from, expected });
    checkLocked(selection, [checksum, zipHash], from);

    const home = packageDir(root, source, version);
    await moveUnlessThere(unpacked, home, checksum);
    if (cliConfig.pluginCacheDir) await link(home, installedDir(dataDir, source, version));
    const hashes = [checksum, ...expected.filter((hash) => hash === zipHash), ...vouched];
    return { origin: download ? "download" : "mirror", hashes, signedBy };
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
  const found = await findPackage(selection, origins());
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

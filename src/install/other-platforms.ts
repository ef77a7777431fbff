// Packages for platforms that need not be this one: their checksums for the lock file, and copies for a mirror.
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { BUILT_IN_PROVIDER, type ProviderSource } from "../addresses/provider.js";
import { present } from "../base/diagnostic.js";
import { mapAtOnce, settleAll } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { namesIn } from "../config/files.js";
import { formatConstraints, type Constraint } from "../config/sources/version.js";
import { extractArchive } from "./archives/archive.js";
import { DOWNLOADED, findPackage, unpackPackage, type Unpacked } from "./archives/unpack.js";
import { packageChecksum } from "./checksum.js";
import { DOWNLOADS_AT_ONCE, type Installation } from "./installation.js";
import { packedPath, programName } from "./layout.js";
import { formatLocks, readLocks, writeLocks, type Locks } from "./lock-file.js";
import type { PackageOrigin } from "./origins/package.js";
import { selectVersion } from "./providers.js";
import { removeAbandoned, replaceFile, withStaging } from "./staging.js";

export type PlatformsRequest = Readonly<{
  wanted: ReadonlyMap<ProviderSource, readonly Constraint[]>;
  platforms: readonly string[];
  origin: PackageOrigin;
}>;

type Target = Readonly<{ source: ProviderSource; version: string; platform: string }>;

/** Each provider at its locked version, or else the newest allowed, for each platform. */
async function targetsOf({ wanted, platforms, origin }: PlatformsRequest, locks: Locks): Promise<Target[]> {
  const sources = [...wanted.keys()].filter((source) => source !== BUILT_IN_PROVIDER).sort();
  const versions = await settleAll(
    sources.map((source) => selectVersion(source, wanted.get(source) ?? [], locks.get(source), () => [origin])),
  );
  return sources.flatMap((source, index) =>
    platforms.map((platform) => ({ source, version: present(versions[index], "the version"), platform })),
  );
}

/** Gives the checksums that the lock file takes for the package. A download is left in `staging`. */
async function fetchChecked(
  target: Target,
  origin: PackageOrigin,
  staging: string,
  installation: Installation,
): Promise<Unpacked> {
  const found = await findPackage(target, [origin]);
  const unpacked = await (found.kind === "directory"
    ? packageChecksum(found.path).then((checksum): Unpacked => ({ checksum, hashes: [checksum] }))
    : unpackPackage(target.source, found, staging, installation));
  installation.emit({
    type: "install-package",
    ...target,
    signedBy: found.kind === "download" ? found.signedBy : undefined,
  });
  return unpacked;
}

/** Tells whether the lock file changed, which it does only when every package was fetched. */
export async function lockPlatforms(request: PlatformsRequest, installation: Installation): Promise<boolean> {
  const prior = readLocks(installation.dir);
  const locks = new Map(prior);
  await mapAtOnce(await targetsOf(request, prior), DOWNLOADS_AT_ONCE, async (target) => {
    const { source, version } = target;
    const { hashes } = await withStaging(tmpdir(), (staging) =>
      fetchChecked(target, request.origin, staging, installation),
    );
    const constraints = formatConstraints(request.wanted.get(source) ?? []);
    locks.set(source, { version, constraints, hashes: [...(locks.get(source)?.hashes ?? []), ...hashes] });
  });
  const changed = formatLocks(locks) !== formatLocks(prior);
  if (changed) writeLocks(installation.dir, locks);
  return changed;
}

/** The indexes list all that the folder holds, so a second run adds to the first. `known` spares unpacking again. */
async function writeIndexes(root: string, source: ProviderSource, known: ReadonlyMap<string, string>): Promise<void> {
  const folder = join(root, source);
  const versions = new Map<string, Record<string, unknown>>();
  for (const url of namesIn(folder).filter((name) => name.startsWith(`${programName(source)}_`))) {
    const [, version, platform = ""] = /_([^_]+)_([^_]+_[^_]+)\.zip$/.exec(url) ?? [];
    if (!version) continue;
    const path = join(folder, url);
    const checksum =
      known.get(path) ??
      (await withStaging(root, async (staging) => {
        await extractArchive("zip", path, staging, path);
        return packageChecksum(staging);
      }));
    getOrCreate(versions, version, () => ({}))[platform] = { hashes: [checksum], url };
  }
  const write = (name: string, data: unknown): void =>
    replaceFile(join(folder, `${name}.json`), JSON.stringify(data, null, 2));
  for (const [version, archives] of versions) write(version, { archives });
  write("index", { versions: Object.fromEntries([...versions.keys()].map((version) => [version, {}])) });
}

/** Fills a folder that serves as a packed filesystem mirror and, behind a web server, as a network mirror. */
export async function mirrorPlatforms(
  request: PlatformsRequest,
  root: string,
  installation: Installation,
): Promise<void> {
  const targets = await targetsOf(request, readLocks(installation.dir));
  const checksums = new Map<string, string>();
  await removeAbandoned(root);
  await mapAtOnce(targets, DOWNLOADS_AT_ONCE, (target) =>
    withStaging(root, async (staging) => {
      const { checksum } = await fetchChecked(target, request.origin, staging, installation);
      const path = packedPath(root, target.source, target.version, target.platform);
      await mkdir(join(root, target.source), { recursive: true });
      await rename(join(staging, DOWNLOADED), path);
      checksums.set(path, checksum);
    }),
  );
  for (const source of new Set(targets.map((target) => target.source))) await writeIndexes(root, source, checksums);
}

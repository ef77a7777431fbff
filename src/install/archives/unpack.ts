// Fetches a provider's package, and checks it against what its origin published.
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ProviderSource } from "../../addresses/provider.js";
import { fail } from "../../base/diagnostic.js";
import { describeUrl } from "../../base/http/url.js";
import { hashFile, packageChecksum } from "../checksum.js";
import type { Installation } from "../installation.js";
import { findProgram, programName } from "../layout.js";
import type { PackageOrigin, ProviderPackage } from "../origins/package.js";
import { extractArchive } from "./archive.js";

/** The names in a staging directory. */
export const DOWNLOADED = "package.zip";
export const UNPACKED = "package";

/** `checksum` is the package's `h1:`, `zipHash` its archive's `zh:`, and `hashes` are what the lock file takes. */
export type Unpacked = Readonly<{ checksum: string; zipHash?: string; hashes: readonly string[] }>;

/** An empty list accepts anything. */
export function accepts(accepted: readonly string[], actual: readonly (string | undefined)[]): boolean {
  return accepted.length === 0 || accepted.some((hash) => actual.includes(hash));
}

export function requireProgram(dir: string, source: ProviderSource, from: string): string {
  const detail = `The package of ${source} from ${from} has no file named ${programName(source)}.`;
  return findProgram(dir, source) ?? fail("install-failed", "Invalid provider package", detail);
}

export const describePackage = (found: ProviderPackage): string =>
  found.kind === "download" ? describeUrl(found.url) : found.path;

export async function findPackage(
  { source, version, platform }: Readonly<{ source: ProviderSource; version: string; platform: string }>,
  origins: readonly PackageOrigin[],
): Promise<ProviderPackage> {
  for (const origin of origins) {
    const found = await origin.find(source, version, platform);
    if (found) return found;
  }
  const places = origins.map((origin) => origin.describe(source)).join(", ");
  return fail(
    "install-failed",
    "Provider package not found",
    `There is no ${source} ${version} for ${platform} in ${places}.`,
  );
}

/** A wrong archive is refused unopened, where that can be told. */
export async function unpackPackage(
  source: ProviderSource,
  found: ProviderPackage,
  staging: string,
  { services, emit }: Installation,
): Promise<Unpacked> {
  const [from, target] = [describePackage(found), join(staging, UNPACKED)];
  const archive = found.kind === "download" ? join(staging, DOWNLOADED) : found.path;
  const onProgress = (received: number, total?: number): void =>
    emit({ type: "install-download", source, received, total });
  if (found.kind === "download") await services.http.download(found.url, archive, { ...found, onProgress });

  const { expected = [], vouched = [] } = found.kind === "download" ? found : {};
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
  if (!accepts(expected, [checksum, zipHash])) refuse();
  return { checksum, zipHash, hashes: [checksum, ...expected.filter((hash) => hash === zipHash), ...vouched] };
}

// Brings the package that a remote module address names.
import { realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { OPENTOFU_REGISTRY } from "../../addresses/provider.js";
import { fail, messageOf } from "../../base/diagnostic.js";
import { describeUrl, parseUrl } from "../../base/http/url.js";
import { joinSubdirs, parseModuleSource, type RemoteSource } from "../../config/sources/module-source.js";
import { extractArchive, formatOfFile, type ArchiveFormat } from "../archives/archive.js";
import { hashFile } from "../checksum.js";
import { refuseSource, refuseStatus } from "../downloader.js";
import type { Installation } from "../installation.js";
import { linkInto } from "../staging.js";
import { basicAuthorization } from "./basic-auth.js";
import { copyFolder } from "./bucket.js";
import { cloneMercurial, cloneRepository } from "./clone.js";
import { openGcs } from "./gcs.js";
import { findOciArchive } from "./oci.js";
import { openS3 } from "./s3.js";

const MAX_INDIRECTIONS = 10;
const ARCHIVE_ENDING = /\.(zip|tar|tgz|tbz2|txz|tzst|tar\.(?:gz|bz2|xz|zst))$/;
const FORMATS = new Map<string, ArchiveFormat>([
  ["zip", "zip"],
  ["tar", "tar"],
  ["tgz", "tar"],
  ["tar.gz", "tar"],
  ["tbz2", "bzip2"],
  ["tar.bz2", "bzip2"],
  ["tar.tbz2", "bzip2"],
  ["txz", "xz"],
  ["tar.xz", "xz"],
  ["tzst", "zstd"],
  ["tar.zst", "zstd"],
]);
/** By the number of hex digits. */
const ALGORITHMS = new Map([
  [32, "md5"],
  [40, "sha1"],
  [64, "sha256"],
  [128, "sha512"],
]);

/** A registry may give the archive itself in place of a source address. */
export type PackageLocation = RemoteSource | Readonly<{ kind: "archive"; url: URL; authorization?: string }>;

/** The address that a server gives for a module, which may be relative to the server's own. */
export function redirectedSource(location: string, from: URL): RemoteSource {
  const text = /^\.{0,2}\//.test(location) ? (parseUrl(location, from)?.href ?? "") : location;
  const source = parseModuleSource(text, OPENTOFU_REGISTRY);
  return source?.kind === "remote" ? source : refuseSource(`${describeUrl(from)} does not say where the module is.`);
}

/** Leaves the rest of the query exactly as written, since it may be signed. */
function takeParameter(url: URL, name: string): string | undefined {
  const value = url.searchParams.get(name) ?? undefined;
  const others = url.search
    .slice(1)
    .split("&")
    .filter((pair) => !pair.startsWith(`${name}=`));
  url.search = others.join("&");
  return value;
}

function localPath(url: URL): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    return refuseSource(`The address names no local path, which is written as file:///PATH: ${messageOf(error)}.`);
  }
}

async function linkDirectory(path: string, target: string): Promise<void> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    fail("no-configuration", "No such directory", `${path} is not a directory.`);
  await linkInto(realpathSync(path), target);
}

async function checkArchive(path: string, checksum: string, url: URL): Promise<void> {
  const expected = checksum.replace(/^(?:md5|sha\d+):/, "").toLowerCase();
  const algorithm = /^[\da-f]+$/.test(expected) ? ALGORITHMS.get(expected.length) : undefined;
  if (!algorithm) refuseSource("A checksum is written in hex, after md5:, sha1:, sha256: or sha512:.");
  if ((await hashFile(path, algorithm)) !== expected) {
    fail(
      "untrusted-package",
      "Wrong checksum",
      `${describeUrl(url)} does not have the checksum that is stated for it.`,
    );
  }
}

/** `save` puts the archive at a path. Without it, the URL is that of a local file. */
async function fetchArchive(
  url: URL,
  kind: string,
  target: string,
  save?: (path: string) => Promise<void>,
): Promise<void> {
  const format =
    FORMATS.get(kind) ??
    refuseSource(`A module's archive is one of ${[...FORMATS.keys()].join(", ")}, and not "${kind}".`);
  const checksum = takeParameter(url, "checksum");
  const path = save ? join(dirname(target), "archive") : localPath(url);
  await save?.(path);
  if (checksum) await checkArchive(path, checksum, url);
  await extractArchive(format, path, target, describeUrl(url));
}

async function fetchFromOci(url: URL, target: string, installation: Installation): Promise<void> {
  const archive = await findOciArchive(url, installation);
  await fetchArchive(url, "zip", target, async (path) => {
    await installation.services.http.download(archive.url, path, archive);
    await checkArchive(path, archive.sha256, url);
  });
}

/** A URL that is no archive names the real source in a header or a meta tag. */
async function askForSource(url: URL, { services, env }: Installation): Promise<RemoteSource> {
  url.search += `${url.search && "&"}terraform-get=1`;
  const page = await services.http.get(url, { authorization: basicAuthorization(url, env) });
  if (page.status >= 300) refuseStatus(url, page.status);
  const tags = page.body.toString().match(/<meta\s[^<>]*>/gi) ?? [];
  const tag = tags.find((text) => /name=["']?terraform-get\b/i.test(text)) ?? "";
  const content = /content=(["'])(.*?)\1/i.exec(tag)?.[2]?.replaceAll("&amp;", "&");
  const source = redirectedSource(page.headers["x-terraform-get"]?.toString() ?? content ?? "", page.url);
  return /^file:/i.test(source.url) ? refuseSource(`${describeUrl(url)} points at a local file.`) : source;
}

/** Gives another source when this one only names it. */
async function fetchOrRefer(
  source: RemoteSource,
  target: string,
  installation: Installation,
): Promise<RemoteSource | void> {
  const kind = source.getter ?? source.url.slice(0, source.url.indexOf(":")).toLowerCase();
  if (kind === "git") return cloneRepository(source.url, target, installation);
  if (kind === "hg") return cloneMercurial(source.url, target, installation);
  if (!["http", "https", "file", "s3", "gcs", "oci"].includes(kind))
    refuseSource(`rewild knows no way to fetch a module by the name "${kind}".`);
  const url =
    parseUrl(source.url) ?? refuseSource("The address is not a valid URL. A password in it must be percent-encoded.");
  if (kind === "oci") return fetchFromOci(url, target, installation);
  const ending = takeParameter(url, "archive") ?? ARCHIVE_ENDING.exec(url.pathname)?.[1];
  const archive = ending === "false" ? undefined : ending;
  if (!archive && url.searchParams.has("checksum")) refuseSource("Only an archive can have a checksum.");
  if (kind === "s3" || kind === "gcs") {
    const bucket = await (kind === "s3" ? openS3 : openGcs)(url, installation);
    return archive
      ? fetchArchive(url, archive, target, (path) => bucket.save(bucket.key, path))
      : copyFolder(bucket, target);
  }
  if (url.protocol === "file:")
    return archive ? fetchArchive(url, archive, target) : linkDirectory(localPath(url), target);
  if (!archive) return askForSource(url, installation);
  const authorization = basicAuthorization(url, installation.env);
  return fetchArchive(url, archive, target, (path) =>
    installation.services.http.download(url, path, { authorization }),
  );
}

/**
 * Puts the package at `target`, whose parent is a private directory.
 * Gives the subdirectory in it that the address means.
 */
export async function fetchPackage(
  first: PackageLocation,
  target: string,
  installation: Installation,
): Promise<string> {
  if (first.kind === "archive") {
    const path = join(dirname(target), "archive");
    await installation.services.http.download(first.url, path, first);
    await extractArchive(await formatOfFile(path), path, target, describeUrl(first.url));
    return "";
  }
  let source = first;
  for (let step = 0; step < MAX_INDIRECTIONS; step++) {
    const next = await fetchOrRefer(source, target, installation);
    if (!next) return source.subdir;
    source = { ...next, subdir: joinSubdirs(next.subdir, source.subdir) };
  }
  return refuseSource(`The address leads on to another more than ${MAX_INDIRECTIONS} times.`);
}

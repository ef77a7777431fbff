// Brings the package that a remote module address names.
import { realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { fileURLToPath } from "node:url";
import { OPENTOFU_REGISTRY } from "../addresses/provider.js";
import { homeOf } from "../config/cli-config.js";
import { readIfPresent, type Environment } from "../config/files.js";
import { joinSubdirs, parseModuleSource, type RemoteSource } from "../config/module-source.js";
import { fail } from "../diagnostics/diagnostic.js";
import { extractArchive } from "./archive.js";
import { hashFile } from "./checksum.js";
import { cloneRepository } from "./git.js";
import { displayUrl, parseUrl, refuseStatus } from "./http.js";
import type { Installation } from "./installation.js";
import { linkInto } from "./staging.js";

const UNSUPPORTED = "Unsupported module source";
const MAX_INDIRECTIONS = 10;
const ARCHIVE_ENDING = /\.(zip|tar|tgz|tbz2|txz|tzst|tar\.(?:gz|bz2|xz|zst))$/;
const FORMATS = new Map<string, "zip" | "tar">([
  ["zip", "zip"],
  ["tar", "tar"],
  ["tgz", "tar"],
  ["tar.gz", "tar"],
]);
const ALGORITHMS = new Map([
  [32, "md5"],
  [40, "sha1"],
  [64, "sha256"],
  [128, "sha512"],
]);

/** The address that a server gives for a module, which may be relative to the server's own. */
export function redirectedSource(location: string, from: URL): RemoteSource {
  const text = /^\.{0,2}\//.test(location) ? (parseUrl(location, from)?.href ?? "") : location;
  const source = parseModuleSource(text, OPENTOFU_REGISTRY);
  return source?.kind === "remote"
    ? source
    : fail(UNSUPPORTED, `${displayUrl(from)} does not say where the module is.`);
}

/** From the URL itself, or else from `.netrc`. */
function basicAuthorization(url: URL, env: Environment): string | undefined {
  const basic = (user = "", password = ""): string => `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  if (url.username) return basic(unescapeUrl(url.username), unescapeUrl(url.password));
  const machines = (readIfPresent(env.NETRC ?? join(homeOf(env), ".netrc")) ?? "").split(
    /(?:^|\s)(?:machine|default)\s+/,
  );
  const words = machines
    .map((entry) => entry.split(/\s+/))
    .find(([host]) => host === url.host || host === url.hostname);
  const after = (word: string): string | undefined => words?.find((_, index) => words[index - 1] === word);
  return words && basic(after("login"), after("password"));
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

async function checkArchive(path: string, checksum: string, url: URL): Promise<void> {
  const expected = checksum.replace(/^(?:md5|sha\d+):/, "").toLowerCase();
  const algorithm = /^[\da-f]+$/.test(expected) ? ALGORITHMS.get(expected.length) : undefined;
  if (!algorithm) fail(UNSUPPORTED, "A checksum is written in hex, after md5:, sha1:, sha256: or sha512:.");
  if ((await hashFile(path, algorithm)) !== expected) {
    fail("Wrong checksum", `${displayUrl(url)} does not have the checksum that its address states.`);
  }
}

async function fetchArchive(url: URL, kind: string, target: string, { services, env }: Installation): Promise<void> {
  const format =
    FORMATS.get(kind) ?? fail(UNSUPPORTED, `rewild unpacks zip, tar and tar.gz archives, but not "${kind}".`);
  const checksum = takeParameter(url, "checksum");
  const path = url.protocol === "file:" ? fileURLToPath(url) : join(dirname(target), "archive");
  if (url.protocol !== "file:")
    await services.http.download(url, path, { authorization: basicAuthorization(url, env) });
  if (checksum) await checkArchive(path, checksum, url);
  await extractArchive(format, path, target, displayUrl(url));
}

/** A URL that is no archive names the real source in a header or a meta tag. */
async function askForSource(url: URL, { services, env }: Installation): Promise<RemoteSource> {
  url.search += `${url.search && "&"}terraform-get=1`;
  const page = await services.http.get(url, { authorization: basicAuthorization(url, env) });
  if (page.status >= 300) refuseStatus(url, page.status);
  const tags = page.body.toString().match(/<meta\s[^<>]*>/gi) ?? [];
  const tag = tags.find((text) => /name=["']?terraform-get\b/i.test(text)) ?? "";
  const content = /content=(["'])(.*?)\1/i.exec(tag)?.[2]?.replaceAll("&amp;", "&");
  const source = redirectedSource(page.header("x-terraform-get") ?? content ?? "", page.url);
  return source.url.startsWith("file:") ? fail(UNSUPPORTED, `${displayUrl(url)} points at a local file.`) : source;
}

/**
 * Puts the package at `target`, whose parent is a private directory.
 * Gives the subdirectory in it that the address means.
 */
export async function fetchPackage(first: RemoteSource, target: string, installation: Installation): Promise<string> {
  let source = first;
  for (let step = 0; step < MAX_INDIRECTIONS; step++) {
    const kind = source.getter ?? source.url.slice(0, source.url.indexOf(":")).toLowerCase();
    if (kind === "git") {
      await cloneRepository(source.url, target, installation);
      return source.subdir;
    }
    if (!["http", "https", "file"].includes(kind)) {
      fail(UNSUPPORTED, `rewild fetches modules from registries, git, HTTP and local paths, but not from "${kind}".`);
    }
    const url = parseUrl(source.url) ?? fail(UNSUPPORTED, "The address is not a valid URL.");
    if (url.protocol === "file:" && url.host) fail(UNSUPPORTED, "A file: address starts with three slashes.");
    const archive = takeParameter(url, "archive") ?? ARCHIVE_ENDING.exec(url.pathname)?.[1];
    if (archive && archive !== "false") await fetchArchive(url, archive, target, installation);
    else if (url.protocol === "file:") {
      const path = fileURLToPath(url);
      if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
        fail("No such directory", `${path} is not a directory.`);
      await linkInto(realpathSync(path), target);
    } else {
      const next = await askForSource(url, installation);
      source = { ...next, subdir: joinSubdirs(next.subdir, source.subdir) };
      continue;
    }
    return source.subdir;
  }
  return fail(UNSUPPORTED, `The address leads on to another more than ${MAX_INDIRECTIONS} times.`);
}

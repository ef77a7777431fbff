import { isAbsolute, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { shortSource } from "../../addresses/provider.js";
import { normalizeHost } from "./provider-source.js";

export type RegistrySource = Readonly<{ kind: "registry"; host: string; id: string; subdir: string }>;

/** `getter` is the word before `::`, and `url` has its query but not the subdirectory. */
export type RemoteSource = Readonly<{ kind: "remote"; getter?: string; url: string; subdir: string }>;

export type ModuleSource = Readonly<{ kind: "local"; path: string }> | RegistrySource | RemoteSource;

function splitQuery(text: string): [string, string] {
  const at = text.indexOf("?");
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at)];
}

/** Takes `//subdir` out of an address. */
function splitSubdir(text: string): [string, string] {
  const [base, query] = splitQuery(text);
  const scheme = base.indexOf("://");
  const at = base.indexOf("//", scheme < 0 ? 0 : scheme + 3);
  return at < 0 ? [text, ""] : [base.slice(0, at) + query, base.slice(at + 2)];
}

export function joinSubdirs(...parts: string[]): string {
  const joined = posix.join(".", ...parts).replace(/\/$/, "");
  return joined === "." ? "" : joined;
}

/** For a path that `joinSubdirs` has cleaned. */
export function leadsUp(path: string): boolean {
  return path === ".." || path.startsWith("../");
}

function localPath(text: string): string {
  const path = joinSubdirs(text.replaceAll("\\", "/"));
  if (path === "..") return "../";
  return leadsUp(path) ? path : `./${path}`;
}

function parseRegistry(address: string, subdir: string, defaultHost: string): RegistrySource | undefined {
  const [, written, id] = /^(?:([^/]+)\/)?((?:[a-z\d](?:[\w-]{0,62}[a-z\d])?\/){2}[a-z\d]{1,64})$/i.exec(address) ?? [];
  const host = normalizeHost(written ?? defaultHost);
  if (!id || !host?.includes(".") || host === "github.com" || host === "bitbucket.org") return undefined;
  return { kind: "registry", host, id, subdir };
}

/** Spells a shorthand out as the stock engines do, since the result is what modules.json records. */
function expandShorthand(address: string): Omit<RemoteSource, "kind"> | undefined {
  const [base, query] = splitQuery(address);
  if (/^[a-z][a-z\d+.-]*(?:::[\w-]+)?:\/\//i.test(base)) return { url: address, subdir: "" };

  const [, site, repository = "", inside = ""] =
    /^(github\.com|bitbucket\.org)\/([^/]+\/[^/]+)(?:\/(.*))?$/.exec(base) ?? [];
  if (site) {
    return { getter: "git", url: `https://${site}/${repository.replace(/\.git$/, "")}.git${query}`, subdir: inside };
  }

  const [, login, path] = /^([\w.-]+@[\w.-]+):\/?(.+)$/.exec(base) ?? [];
  if (login) {
    const parameters = new URLSearchParams(query);
    parameters.sort();
    return { getter: "git", url: `ssh://${login}/${path}${query && `?${parameters.toString()}`}`, subdir: "" };
  }

  const [, bucket, endpoint, key] = /^(?:([^./]+)\.)?(s3[\w.-]*\.amazonaws\.com)\/(.+)$/.exec(address) ?? [];
  if (endpoint) return { getter: "s3", url: `https://${endpoint}/${bucket ? `${bucket}/` : ""}${key}`, subdir: "" };
  if (base.startsWith("www.googleapis.com/")) return { getter: "gcs", url: `https://${address}`, subdir: "" };
  return isAbsolute(base) ? { url: pathToFileURL(base).href + query, subdir: "" } : undefined;
}

/** Undefined when the text is no kind of module address, or its subdirectory leaves the package. */
export function parseModuleSource(text: string, defaultHost: string): ModuleSource | undefined {
  if (/^\.\.?[/\\]/.test(text)) return { kind: "local", path: localPath(text) };
  const [, getter, rest = text] = /^([A-Za-z\d]+)::(.+)$/s.exec(text) ?? [];
  const [address, written] = splitSubdir(rest);
  const subdir = joinSubdirs(written);
  if (leadsUp(subdir)) return undefined;
  const registry = getter ? undefined : parseRegistry(address, subdir, defaultHost);
  if (registry) return registry;
  const remote = expandShorthand(address);
  if (!remote) return undefined;
  const whole = joinSubdirs(remote.subdir, subdir);
  if (leadsUp(whole)) return undefined;
  return { kind: "remote", getter: getter ?? remote.getter, url: remote.url, subdir: whole };
}

/** The spelling that modules.json records. */
export function formatModuleSource(source: ModuleSource): string {
  if (source.kind === "local") return source.path;
  const subdir = source.subdir && `//${source.subdir}`;
  if (source.kind === "registry") return `${source.host}/${source.id}${subdir}`;
  const [base, query] = splitQuery(source.url);
  return `${source.getter ? `${source.getter}::` : ""}${base}${subdir}${query}`;
}

/** Either public registry's name matches the other. */
export function sameModuleSource(a: ModuleSource, b: ModuleSource): boolean {
  return shortSource(formatModuleSource(a)) === shortSource(formatModuleSource(b));
}

/** A password may hold slashes, unescaped, so `user:` runs to the last `@`, unless what follows the colon is a port. */
const USER_AND_PASSWORD = /(^|::|:\/\/)(?![a-z\d]+::)[^/\s:@]*:(?!\/\/|\d+\/)\S*@/gi;
const USER_ALONE = /(:\/\/)(?!git@)[^/\s]*@/g;
const UNKNOWN_PARAMETER = /([?&])(?!(?:ref|depth|archive|checksum)=)([^=&\s]+)=[^&\s]*/g;

/** For messages: without a password, a token in the user's place, or a query parameter that might be a key. */
export function withoutCredentials(text: string): string {
  return text.replace(USER_AND_PASSWORD, "$1").replace(USER_ALONE, "$1").replace(UNKNOWN_PARAMETER, "$1$2=(hidden)");
}

export function holdsCredentials(text: string): boolean {
  return withoutCredentials(text) !== text;
}

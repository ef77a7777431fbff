import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { homedir } from "node:os";
import { OPENTOFU_REGISTRY, type ProviderSource } from "../../addresses/provider.js";
import { warning, type Diagnostic } from "../../base/diagnostic.js";
import { didYouMean } from "../../base/suggest.js";
import { namesIn, readIfPresent, type Environment } from "../files.js";
import { normalizeHost, parseProviderSource } from "../sources/provider-source.js";
import {
  findSetting,
  parseSettings,
  settingsIn,
  settingsUnder,
  textOfSetting,
  textSetting,
  textsSetting,
  type Setting,
} from "./settings-syntax.js";

/** `location` is a directory, a URL or a repository template. The patterns are as written, such as `hashicorp/*`. */
export type InstallMethod = Readonly<{
  kind: "direct" | "filesystem_mirror" | "network_mirror" | "oci_mirror";
  location: string;
  include: readonly string[];
  exclude: readonly string[];
  retries?: number;
}>;

/** The user's settings for the stock engines, from `.tofurc`, `.terraformrc` or `TF_CLI_CONFIG_FILE`. */
export type CliConfig = Readonly<{
  /** Undefined when there is no `provider_installation` block. */
  methods?: readonly InstallMethod[];
  devOverrides: ReadonlyMap<ProviderSource, string>;
  pluginCacheDir?: string;
  cacheMayBreakLockFile: boolean;
  /** By host. */
  tokens: ReadonlyMap<string, string>;
  credentialsHelper?: Readonly<{ name: string; args: readonly string[] }>;
  /** Service URLs by host and service id, which take the place of discovery. */
  hosts: ReadonlyMap<string, ReadonlyMap<string, string>>;
  registryRetries?: number;
  registryTimeoutSeconds?: number;
  downloadRetries?: number;
  /** The blocks `oci_credentials` and `oci_default_credentials`, which are read only when they are needed. */
  oci: readonly Setting[];
  /** What was passed over. `init` shows these. */
  warnings: readonly Diagnostic[];
}>;

const INVALID = "Invalid CLI configuration";
const LOCATIONS = { filesystem_mirror: "path", network_mirror: "url", oci_mirror: "repository_template" } as const;
const METHOD_SETTINGS = ["include", "exclude", "download_retry_count"];

/** `NAMESPACE/TYPE` or `HOST/NAMESPACE/TYPE`, where a part is either a name or `*`. */
const PROVIDER_PATTERN = /^(?:(?:\*|[^*/\s]+)\/){1,2}(?:\*|[^*/\s]+)$/;

/** What `~` stands for. */
export function homeOf(env: Environment): string {
  return (process.platform === "win32" ? env.USERPROFILE : env.HOME) ?? homedir();
}

/** Where the stock engines keep their own files. */
export function settingsHomeOf(env: Environment): string {
  return (process.platform === "win32" ? env.APPDATA : env.HOME) ?? homedir();
}

/** Where `login` keeps tokens, and where plugins may be put by hand. */
export function userConfigDir(env: Environment): string {
  const classic = join(settingsHomeOf(env), process.platform === "win32" ? "terraform.d" : ".terraform.d");
  return env.XDG_CONFIG_HOME && !existsSync(classic) ? join(env.XDG_CONFIG_HOME, "opentofu") : classic;
}

function chosenFile(env: Environment): string | undefined {
  return env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
}

function configFiles(dir: string, env: Environment): string[] {
  const chosen = chosenFile(env);
  if (chosen) return [resolve(dir, chosen)];
  const names = process.platform === "win32" ? ["tofu.rc", "terraform.rc"] : [".tofurc", ".terraformrc"];
  const candidates = names.map((name) => join(settingsHomeOf(env), name));
  if (env.XDG_CONFIG_HOME) candidates.push(join(env.XDG_CONFIG_HOME, "opentofu", "tofurc"));
  const extras = namesIn(userConfigDir(env)).filter((name) => /\.tfrc(\.json)?$/.test(name));
  return [...candidates.filter(existsSync).slice(0, 1), ...extras.map((name) => join(userConfigDir(env), name))];
}

/** As in the stock engines, an environment variable that is no number counts as unset. */
function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\d+$/.test(text) ? Number(text) : undefined;
}

function numberSetting(settings: readonly Setting[], name: string): number | undefined {
  const setting = findSetting(settings, name);
  return setting && (wholeNumber(textOfSetting(setting)) ?? setting.refuse(`"${name}" must be a whole number`));
}

/** A pattern that never matched would send a private provider's name to the public registry. */
function readPatterns(settings: readonly Setting[], name: string): string[] {
  const patterns = textsSetting(settings, name);
  const invalid = patterns.find((pattern) => !PROVIDER_PATTERN.test(pattern));
  if (invalid !== undefined) {
    findSetting(settings, name)?.refuse(`"${invalid}" is not a pattern such as "hashicorp/*" or "example.com/*/*"`);
  }
  return patterns;
}

/** A template that left out a part would give two providers the same repository. */
function checkTemplate(template: string, include: readonly string[], refuse: Setting["refuse"]): void {
  const patterns = (include.length > 0 ? include : ["*/*/*"]).map((pattern) => pattern.split("/").reverse());
  for (const [index, name] of ["type", "namespace", "hostname"].entries()) {
    const varies = patterns.some((parts) => parts[index] === "*");
    if (varies && !new RegExp(`\\$\\{\\s*${name}\\s*\\}`).test(template))
      refuse(`repository_template needs \${${name}}, unless "include" allows only one`);
  }
}

function readMethod({ name: kind, value, refuse }: Setting, dir: string): InstallMethod {
  const settings = settingsIn(value);
  for (const setting of settings) {
    // Other names are let through, since later releases of the stock engines add some.
    const meant = didYouMean(setting.name, METHOD_SETTINGS) ?? setting.name;
    if (meant !== setting.name) setting.refuse(`"${setting.name}" should be "${meant}"`);
  }
  const common = {
    include: readPatterns(settings, "include"),
    exclude: readPatterns(settings, "exclude"),
    retries: numberSetting(settings, "download_retry_count"),
  };
  if (kind === "direct") return { kind, location: "", ...common };
  if (kind !== "filesystem_mirror" && kind !== "network_mirror" && kind !== "oci_mirror") {
    return refuse(`"${kind}" in provider_installation is not a way to install providers`);
  }
  const location = textSetting(settings, LOCATIONS[kind]) ?? refuse(`${kind} needs "${LOCATIONS[kind]}"`);
  if (kind === "oci_mirror") checkTemplate(location, common.include, refuse);
  return { kind, location: kind === "filesystem_mirror" ? resolve(dir, location) : location, ...common };
}

function readInstallation(settings: readonly Setting[], dir: string): Pick<CliConfig, "methods" | "devOverrides"> {
  const installation = settingsUnder(settings, "provider_installation");
  const devOverrides = new Map<ProviderSource, string>();
  for (const override of settingsUnder(installation, "dev_overrides")) {
    const source = parseProviderSource(override.name, OPENTOFU_REGISTRY);
    devOverrides.set(
      source ?? override.refuse(`"${override.name}" is not a provider`),
      resolve(dir, textOfSetting(override)),
    );
  }
  const methods = installation.filter(({ name }) => name !== "dev_overrides").map((method) => readMethod(method, dir));
  return { devOverrides, methods: findSetting(settings, "provider_installation") && methods };
}

function expandVariables(text: string, env: Environment): string {
  return text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => env[bare ?? braced ?? ""] ?? "");
}

function readCache(
  settings: readonly Setting[],
  dir: string,
  env: Environment,
): Pick<CliConfig, "pluginCacheDir" | "cacheMayBreakLockFile"> {
  const cacheDir = env.TF_PLUGIN_CACHE_DIR || expandVariables(textSetting(settings, "plugin_cache_dir") ?? "", env);
  const mayBreak = env.TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE || "0";
  return {
    pluginCacheDir: cacheDir ? resolve(dir, cacheDir) : undefined,
    cacheMayBreakLockFile:
      mayBreak !== "0" || textSetting(settings, "plugin_cache_may_break_dependency_lock_file") === "true",
  };
}

function byHost<T>(settings: readonly Setting[], read: (inner: readonly Setting[]) => T | undefined): Map<string, T> {
  const result = new Map<string, T>();
  for (const { name, value } of settings) {
    const host = normalizeHost(name);
    const found = read(settingsIn(value));
    if (host !== undefined && found !== undefined) result.set(host, found);
  }
  return result;
}

/** A few services are described by an object in place of a URL; rewild uses none of those. */
function readServices(host: readonly Setting[]): Map<string, string> {
  const urls = settingsUnder(host, "services").filter(({ value }) => value.kind === "text");
  return new Map(urls.map((service) => [service.name, textOfSetting(service)]));
}

/** The stock engines go on past these too. The label is not shown, since a URL may hold a password. */
function warningsAboutHosts(settings: readonly Setting[]): Diagnostic[] {
  return [...settingsUnder(settings, "credentials"), ...settingsUnder(settings, "host")]
    .filter(({ name }) => normalizeHost(name) === undefined)
    .map(({ place }) =>
      warning("invalid-cli-config", INVALID, `${place()}: the block's label is not a host name, so it is passed over.`),
    );
}

function warningsAboutFile(dir: string, env: Environment): Diagnostic[] {
  const chosen = chosenFile(env);
  if (!chosen || existsSync(resolve(dir, chosen))) return [];
  const detail = `${resolve(dir, chosen)} does not exist, so no mirror or token is taken from it.`;
  return [warning("invalid-cli-config", "Unable to open CLI configuration file", detail)];
}

export function loadCliConfig({ dir, env }: Readonly<{ dir: string; env: Environment }>): CliConfig {
  const settings = configFiles(dir, env).flatMap((name) =>
    parseSettings({ name, text: readIfPresent(name) ?? "" }, INVALID),
  );
  const [helper] = settingsUnder(settings, "credentials_helper");
  const protocols = settingsUnder(settings, "registry_protocols");
  return {
    ...readInstallation(settings, dir),
    ...readCache(settings, dir, env),
    tokens: byHost(settingsUnder(settings, "credentials"), (inner) => textSetting(inner, "token")),
    credentialsHelper: helper && { name: helper.name, args: textsSetting(settingsIn(helper.value), "args") },
    hosts: byHost(settingsUnder(settings, "host"), readServices),
    registryRetries: wholeNumber(env.TF_REGISTRY_DISCOVERY_RETRY) ?? numberSetting(protocols, "retry_count"),
    // Zero stands for the default.
    registryTimeoutSeconds:
      wholeNumber(env.TF_REGISTRY_CLIENT_TIMEOUT) || numberSetting(protocols, "request_timeout_seconds") || undefined,
    downloadRetries: wholeNumber(env.TF_PROVIDER_DOWNLOAD_RETRY),
    oci: settings.filter(({ name }) => name.startsWith("oci_")),
    warnings: [...warningsAboutFile(dir, env), ...warningsAboutHosts(settings)],
  };
}

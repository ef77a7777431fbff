import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { OPENTOFU_REGISTRY, type ProviderSource } from "../addresses/provider.js";
import { fail } from "../diagnostics/diagnostic.js";
import { namesIn, readIfPresent, type Environment } from "./files.js";
import { normalizeHost, parseProviderSource } from "./provider-source.js";
import { parseSettings, settingsIn, settingsUnder, textSetting, textsSetting } from "./settings-syntax.js";
import type { Setting } from "./settings-syntax.js";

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
}>;

const INVALID = "Invalid CLI configuration";
const LOCATIONS = { filesystem_mirror: "path", network_mirror: "url", oci_mirror: "repository_template" } as const;

export function homeOf(env: Environment): string {
  return (process.platform === "win32" ? env.APPDATA : env.HOME) ?? homedir();
}

/** Where `login` keeps tokens, and where plugins may be put by hand. */
export function userConfigDir(env: Environment): string {
  const classic = join(homeOf(env), process.platform === "win32" ? "terraform.d" : ".terraform.d");
  return env.XDG_CONFIG_HOME && !existsSync(classic) ? join(env.XDG_CONFIG_HOME, "opentofu") : classic;
}

function configFiles(dir: string, env: Environment): string[] {
  const chosen = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (chosen) return [resolve(dir, chosen)];
  const names = process.platform === "win32" ? ["tofu.rc", "terraform.rc"] : [".tofurc", ".terraformrc"];
  const candidates = names.map((name) => join(homeOf(env), name));
  if (env.XDG_CONFIG_HOME) candidates.push(join(env.XDG_CONFIG_HOME, "opentofu", "tofurc"));
  const extras = namesIn(userConfigDir(env)).filter((name) => /\.tfrc(\.json)?$/.test(name));
  return [...candidates.filter(existsSync).slice(0, 1), ...extras.map((name) => join(userConfigDir(env), name))];
}

function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\d+$/.test(text) ? Number(text) : undefined;
}

function readMethod({ name: kind, value }: Setting, dir: string): InstallMethod {
  const settings = settingsIn(value);
  const common = {
    include: textsSetting(settings, "include"),
    exclude: textsSetting(settings, "exclude"),
    retries: wholeNumber(textSetting(settings, "download_retry_count")),
  };
  if (kind === "direct") return { kind, location: "", ...common };
  if (kind !== "filesystem_mirror" && kind !== "network_mirror" && kind !== "oci_mirror") {
    return fail(INVALID, `"${kind}" in provider_installation is not a way to install providers.`);
  }
  const location = textSetting(settings, LOCATIONS[kind]) ?? fail(INVALID, `${kind} needs "${LOCATIONS[kind]}".`);
  return { kind, location: kind === "filesystem_mirror" ? resolve(dir, location) : location, ...common };
}

function texts(settings: readonly Setting[]): [string, string][] {
  return settings.flatMap(({ name, value }): [string, string][] => (value.kind === "text" ? [[name, value.text]] : []));
}

function byHost<T>(settings: readonly Setting[], read: (inner: readonly Setting[]) => T | undefined): Map<string, T> {
  const result = new Map<string, T>();
  for (const { name, value } of settings) {
    const host = normalizeHost(name) ?? fail(INVALID, `"${name}" is not a host name.`);
    const found = read(settingsIn(value));
    if (found !== undefined) result.set(host, found);
  }
  return result;
}

export function loadCliConfig({ dir, env }: Readonly<{ dir: string; env: Environment }>): CliConfig {
  const settings = configFiles(dir, env).flatMap((name) =>
    parseSettings({ name, text: readIfPresent(name) ?? "" }, INVALID),
  );
  const installation = settingsUnder(settings, "provider_installation");
  const overrides = texts(settingsUnder(installation, "dev_overrides")).map(([name, path]): [string, string] => [
    parseProviderSource(name, OPENTOFU_REGISTRY) ?? fail(INVALID, `"${name}" in dev_overrides is not a provider.`),
    resolve(dir, path),
  ]);
  const expand = (text?: string): string | undefined =>
    text?.replace(/\$(?:(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => env[bare ?? braced ?? ""] ?? "");
  const cacheDir = env.TF_PLUGIN_CACHE_DIR || expand(textSetting(settings, "plugin_cache_dir"));
  const mayBreak = env.TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE;
  const [helper] = settingsUnder(settings, "credentials_helper");
  const protocols = settingsUnder(settings, "registry_protocols");
  return {
    methods: settings.some(({ name }) => name === "provider_installation")
      ? installation.filter(({ name }) => name !== "dev_overrides").map((method) => readMethod(method, dir))
      : undefined,
    devOverrides: new Map(overrides),
    pluginCacheDir: cacheDir ? resolve(dir, cacheDir) : undefined,
    cacheMayBreakLockFile:
      (!!mayBreak && mayBreak !== "0") ||
      textSetting(settings, "plugin_cache_may_break_dependency_lock_file") === "true",
    tokens: byHost(settingsUnder(settings, "credentials"), (inner) => textSetting(inner, "token")),
    credentialsHelper: helper && { name: helper.name, args: textsSetting(settingsIn(helper.value), "args") },
    hosts: byHost(settingsUnder(settings, "host"), (inner) => new Map(texts(settingsUnder(inner, "services")))),
    registryRetries: wholeNumber(env.TF_REGISTRY_DISCOVERY_RETRY ?? textSetting(protocols, "retry_count")),
    registryTimeoutSeconds: wholeNumber(
      env.TF_REGISTRY_CLIENT_TIMEOUT ?? textSetting(protocols, "request_timeout_seconds"),
    ),
  };
}

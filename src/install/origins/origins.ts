// Decides where each provider may come from.
import { join, resolve } from "node:path";
import { shortSource, type ProviderSource } from "../../addresses/provider.js";
import type { Diagnostics } from "../../base/diagnostic.js";
import type { Environment } from "../../config/files.js";
import { settingsHomeOf, userConfigDir, type InstallMethod } from "../../config/user/cli-config.js";
import type { Installation } from "../installation.js";
import { FilesystemMirror, NetworkMirror } from "./mirrors.js";
import { OciMirror } from "./oci-mirror.js";
import type { PackageOrigin } from "./package.js";
import { ProviderRegistry } from "./registry.js";

/** A pattern without a host is about either public registry. */
function matchesPattern(pattern: string, source: ProviderSource): boolean {
  const parts = pattern.toLowerCase().split("/");
  const actual = (parts.length === 2 ? shortSource(source) : source).split("/");
  return parts.length === actual.length && parts.every((part, index) => part === "*" || part === actual[index]);
}

function impliedMirrorDirs(dir: string, env: Environment): string[] {
  const home = settingsHomeOf(env);
  const own = [join(dir, "terraform.d", "plugins"), join(userConfigDir(env), "plugins")];
  if (process.platform === "win32") return [...own, join(home, "HashiCorp", "Terraform", "plugins")];
  if (process.platform === "darwin") {
    return [...own, ...[home, "/"].map((top) => join(top, "Library/Application Support/io.terraform/plugins"))];
  }
  const shared = (env.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":");
  const data = [env.XDG_DATA_HOME || join(home, ".local/share"), ...shared];
  return [...own, ...data.flatMap((top) => ["opentofu", "terraform"].map((name) => join(top, name, "plugins")))];
}

function open(
  { kind, location, retries }: InstallMethod,
  installation: Installation,
  diagnostics: Diagnostics,
): PackageOrigin {
  const { services, cliConfig, env } = installation;
  switch (kind) {
    case "direct":
      return new ProviderRegistry(services, env, retries ?? cliConfig.downloadRetries, diagnostics);
    case "filesystem_mirror":
      return new FilesystemMirror(location);
    case "network_mirror":
      return new NetworkMirror(location, services, retries ?? cliConfig.downloadRetries);
    case "oci_mirror":
      return new OciMirror(location, installation, retries ?? cliConfig.downloadRetries);
  }
}

/** `pluginDirs`, from `-plugin-dir`, take the place of all else. */
export function originsOf(
  source: ProviderSource,
  installation: Installation,
  pluginDirs: readonly string[],
  diagnostics: Diagnostics,
): PackageOrigin[] {
  const { dir, env, cliConfig, services } = installation;
  if (pluginDirs.length > 0) return pluginDirs.map((path) => new FilesystemMirror(resolve(dir, path)));
  if (!cliConfig.methods) {
    const mirrors = impliedMirrorDirs(dir, env).map((path) => new FilesystemMirror(path));
    const holding = mirrors.filter((mirror) => mirror.held(source).length > 0);
    return holding.length > 0 ? holding : [new ProviderRegistry(services, env, cliConfig.downloadRetries, diagnostics)];
  }
  const anyOf = (patterns: readonly string[]): boolean => patterns.some((pattern) => matchesPattern(pattern, source));
  return cliConfig.methods
    .filter(({ include, exclude }) => (include.length === 0 || anyOf(include)) && !anyOf(exclude))
    .map((method) => open(method, installation, diagnostics));
}

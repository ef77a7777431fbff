import { join } from "node:path";
import { OPENTOFU_REGISTRY, type ProviderSource } from "../addresses/provider.js";
import { readIfPresent } from "../config/files.js";
import { parseProviderSource } from "../config/sources/provider-source.js";
import { LOCK_FILE } from "../config/sources/registry-host.js";
import { parseVersion } from "../config/sources/version.js";
import {
  findSetting,
  parseSettings,
  settingsIn,
  textSetting,
  textsSetting,
  type Setting,
} from "../config/user/settings-syntax.js";
import { replaceFile } from "./staging.js";

export type ProviderLock = Readonly<{ version: string; constraints: string; hashes: readonly string[] }>;

export type Locks = ReadonlyMap<ProviderSource, ProviderLock>;

const INVALID = "Invalid dependency lock file";
const HEADER = '# This file is maintained by "init": it records the providers that were selected.\n';

/** Checksums that were passed over would leave the provider unchecked, so nothing unknown is let through. */
function readLock({ name, value, refuse }: Setting): ProviderLock {
  const settings = settingsIn(value);
  const unknown = settings.find((setting) => !["version", "constraints", "hashes"].includes(setting.name));
  unknown?.refuse(`expected version, constraints or hashes, and not "${unknown.name}"`);
  const version = textSetting(settings, "version") ?? "";
  if (!parseVersion(version)) refuse(`${name} has no valid version`);
  const hashes = textsSetting(settings, "hashes");
  if (hashes.length === 0) findSetting(settings, "hashes")?.refuse('"hashes" is empty');
  return { version, constraints: textSetting(settings, "constraints") ?? "", hashes };
}

/** Empty when there is no lock file. */
export function readLocks(dir: string): Locks {
  const text = readIfPresent(join(dir, LOCK_FILE)) ?? "";
  const locks = new Map<ProviderSource, ProviderLock>();
  for (const entry of parseSettings({ name: LOCK_FILE, text }, INVALID)) {
    // OpenTofu keeps `module` for later use.
    if (entry.name === "module") continue;
    if (entry.name !== "provider") entry.refuse('expected a "provider" block');
    for (const provider of settingsIn(entry.value)) {
      const source =
        parseProviderSource(provider.name, OPENTOFU_REGISTRY) ??
        provider.refuse(`"${provider.name}" is not a provider`);
      if (locks.has(source)) provider.refuse(`${source} appears twice`);
      locks.set(source, readLock(provider));
    }
  }
  return locks;
}

export function formatLocks(locks: Locks): string {
  // Sorted by host, namespace and type in turn, which a slash between them would upset.
  const order = (source: ProviderSource): string => source.replaceAll("/", "\0");
  return [...locks]
    .sort(([a], [b]) => (order(a) < order(b) ? -1 : 1))
    .map(([source, { version, constraints, hashes }]) => {
      const lines = constraints
        ? [`version     = "${version}"`, `constraints = ${JSON.stringify(constraints)}`]
        : [`version = "${version}"`];
      const sorted = [...new Set(hashes)].sort();
      if (sorted.length > 0) lines.push("hashes = [", ...sorted.map((hash) => `  ${JSON.stringify(hash)},`), "]");
      return `\nprovider "${source}" {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
    })
    .join("");
}

/** Keeps the comment that heads the file, so that alternating with a stock engine makes no diff. */
export function writeLocks(dir: string, locks: Locks): void {
  const path = join(dir, LOCK_FILE);
  const header = /^(?:#.*\n)+/.exec(readIfPresent(path)?.replace(/^\uFEFF|\r/g, "") ?? "")?.[0] ?? HEADER;
  replaceFile(path, header + formatLocks(locks));
}

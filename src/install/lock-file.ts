import { join } from "node:path";
import { OPENTOFU_REGISTRY, type ProviderSource } from "../addresses/provider.js";
import { readIfPresent } from "../config/files.js";
import { parseProviderSource } from "../config/provider-source.js";
import { LOCK_FILE } from "../config/registry-host.js";
import { parseSettings, settingsIn, settingsUnder, textSetting, textsSetting } from "../config/settings-syntax.js";
import { parseVersion } from "../config/version.js";
import { fail } from "../diagnostics/diagnostic.js";
import { replaceFile } from "./staging.js";

export type ProviderLock = Readonly<{ version: string; constraints: string; hashes: readonly string[] }>;

export type Locks = ReadonlyMap<ProviderSource, ProviderLock>;

const INVALID = "Invalid dependency lock file";
const HEADER = '# This file is maintained by "init": it records the providers that were selected.\n';

/** Empty when there is no lock file. */
export function readLocks(dir: string): Locks {
  const text = readIfPresent(join(dir, LOCK_FILE)) ?? "";
  const locks = new Map<ProviderSource, ProviderLock>();
  for (const { name, value } of settingsUnder(parseSettings({ name: LOCK_FILE, text }, INVALID), "provider")) {
    const refuse = (why: string): never => fail(INVALID, `In ${LOCK_FILE}, the entry for "${name}" ${why}.`);
    const settings = settingsIn(value);
    const source = parseProviderSource(name, OPENTOFU_REGISTRY) ?? refuse("does not name a provider");
    const version = textSetting(settings, "version") ?? "";
    if (!parseVersion(version)) refuse("has no valid version");
    if (locks.has(source)) refuse("appears twice");
    const hashes = textsSetting(settings, "hashes");
    if (hashes.length === 0 && settings.some((setting) => setting.name === "hashes")) refuse("has no valid hashes");
    locks.set(source, { version, constraints: textSetting(settings, "constraints") ?? "", hashes });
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
        ? [`version     = "${version}"`, `constraints = "${constraints}"`]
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

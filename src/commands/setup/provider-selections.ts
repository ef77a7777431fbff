import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ProviderSource } from "../../addresses/provider.js";
import { LOCK_FILE } from "../../config/sources/registry-host.js";
import type { StackOptions } from "../../run/options.js";

export type ProviderSelections = Readonly<{ selections: ReadonlyMap<ProviderSource, string> }>;

/** The version of each provider that the lock file selects. Wrappers run `version` often, so it loads little. */
export async function providerSelections({ dir }: StackOptions): Promise<ProviderSelections> {
  const locks = existsSync(join(dir, LOCK_FILE)) ? (await import("../../install/lock-file.js")).readLocks(dir) : [];
  return { selections: new Map([...locks].map(([source, { version }]) => [source, version])) };
}

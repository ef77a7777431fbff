import { cp } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { fail } from "../base/diagnostic.js";
import { namesIn } from "../config/files.js";
import type { Config } from "../config/model.js";
import { joinSubdirs, leadsUp, parseModuleSource, withoutCredentials } from "../config/sources/module-source.js";
import type { Installation } from "./installation.js";
import { resolveSubdir } from "./modules.js";
import { fetchPackage } from "./sources/fetch.js";
import { findRelease } from "./sources/registry.js";
import { withStaging } from "./staging.js";

/** Fills an empty directory with a copy of a module. A registry's is taken at its newest version. */
export async function copyFromModule(
  address: string,
  defaultRegistry: string,
  installation: Installation,
): Promise<void> {
  const { dir, dataDir, services } = installation;
  const present = namesIn(dir).find((name) => join(dir, name) !== dataDir);
  if (present !== undefined)
    fail(
      "invalid-option",
      "Directory is not empty",
      `-from-module needs an empty directory, and this one has ${present}.`,
    );
  const source = parseModuleSource(address.replace(/^\.\.?$/, "$&/"), defaultRegistry);
  if (!source)
    fail("invalid-option", "Invalid module source address", `${withoutCredentials(address)} is not a module's source.`);
  await withStaging(join(dataDir, "modules"), async (staging) => {
    let from = source.kind === "local" ? resolve(dir, source.path) : join(staging, "package");
    if (source.kind !== "local") {
      const location =
        source.kind === "remote" ? { ...source, subdir: "" } : (await findRelease(source, "", services)).location;
      from = join(
        from,
        resolveSubdir(from, joinSubdirs(await fetchPackage(location, from, installation), source.subdir)),
      );
    }
    // As in the stock engines, hidden files stay behind. They are such as `.git`, whose address may hold a password.
    const filter = (path: string): boolean => !basename(path).startsWith(".") && path !== dir;
    const names = namesIn(from).filter((name) => filter(join(from, name)));
    if (names.length === 0)
      fail("install-failed", "Module not found", `There is nothing to copy at ${withoutCredentials(address)}.`);
    for (const name of names)
      await cp(join(from, name), join(dir, name), { recursive: true, verbatimSymlinks: true, filter });
  });
}

/** In the copy, such a call would lead to whatever lies beside the user's directory. */
export function refuseCallsUpward({ root, defaultRegistry }: Config): void {
  for (const { name, source: address, range } of root.module.calls.values()) {
    const source = parseModuleSource(address, defaultRegistry);
    if (source?.kind !== "local" || !leadsUp(source.path)) continue;
    const detail = `The module was copied, but its call "${name}" leads out of it. Give that call the address of the original, then run init again.`;
    fail("install-failed", "Root module references parent directory", detail, range);
  }
}

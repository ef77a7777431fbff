import { join } from "node:path";
import { problem, raise, withNext } from "../../base/diagnostic.js";
import { readIfPresent } from "../files.js";
import { isRecord, listField, parseJson, textField } from "../json.js";
import { parseModuleSource, sameModuleSource, type ModuleSource } from "./module-source.js";
import { parseConstraints, satisfies } from "./version.js";

/** One line of modules.json. `dir` is absolute or relative to the root module. */
export type InstalledModule = Readonly<{ source: string; version?: string; dir: string }>;

/** By the call path, joined with dots. */
export type Manifest = ReadonlyMap<string, InstalledModule>;

/** The first name in the key of a run block's module, which goes on with the test file's path and the block's name. */
export const TEST_MODULES = "test";

export function manifestPath(dataDir: string): string {
  return join(dataDir, "modules", "modules.json");
}

export function readManifest(dataDir: string): Manifest {
  const path = manifestPath(dataDir);
  const data = parseJson(readIfPresent(path) || "{}");
  if (!isRecord(data)) {
    const invalid = problem("module-not-installed", "Invalid module manifest", `${path} is not valid JSON.`);
    raise(withNext(invalid, "To write it anew, run", "init"));
  }
  const manifest = new Map<string, InstalledModule>();
  for (const entry of listField(data, "Modules")) {
    const [key, source = "", version, dir] = ["Key", "Source", "Version", "Dir"].map((name) => textField(entry, name));
    if (key && dir) manifest.set(key, { source, version, dir });
  }
  return manifest;
}

export function formatManifest(manifest: Manifest): string {
  const entries = [...manifest].map(([Key, { source, version, dir }]) => ({
    Key,
    Source: source,
    Version: version,
    Dir: dir,
  }));
  return JSON.stringify({ Modules: [{ Key: "", Source: "", Dir: "." }, ...entries] });
}

/** What the call asks for that the installed copy is not, if anything. */
export function staleness(
  installed: InstalledModule,
  source: ModuleSource,
  version: string | undefined,
  defaultHost: string,
): "source" | "version" | undefined {
  const recorded = parseModuleSource(installed.source, defaultHost);
  if (!recorded || !sameModuleSource(recorded, source)) return "source";
  const constraints = parseConstraints(version ?? "") ?? [];
  return constraints.length > 0 && !satisfies(installed.version ?? "", constraints, "module") ? "version" : undefined;
}

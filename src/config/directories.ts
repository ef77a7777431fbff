// Where the loader gets its files: the disk, or the snapshot in a saved plan.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { posix, relative, resolve, sep } from "node:path";
import { codeOf, messageOf, problem } from "../base/diagnostic.js";
import { groupBy } from "../base/maps.js";
import type { SourceFile } from "../base/source.js";
import { configFileNames } from "./blocks/top-level.js";
import { ANYTHING, type ConfigProblems } from "./blocks/unreadable.js";
import { decodeFile } from "./encoding.js";
import { isAbsent } from "./files.js";
import type { ConfigSnapshot } from "./model.js";

const MAX_FILE_MIB = 256;

/** The configuration files of a directory, named from the root module. Undefined when there is no such directory. */
export type DirectoryReader = (dir: string, problems: ConfigProblems) => SourceFile[] | undefined;

/** `choose` picks the files to read from the names in a directory. */
export function diskReader(root: string, choose = configFileNames): DirectoryReader {
  return (dir, problems) => {
    const unreadable = (name: string, why: string): [] => {
      const cause = problem("system-error", "Failed to read configuration", `${name} cannot be read: ${why}.`);
      problems.vital(ANYTHING, () => problems.add(cause));
      return [];
    };
    let names: string[];
    try {
      names = readdirSync(resolve(root, dir)).sort();
    } catch (error) {
      return isAbsent(error) ? undefined : unreadable(dir, messageOf(error));
    }
    return choose(names).flatMap((base) => {
      const name = posix.join(dir, base);
      try {
        const stats = statSync(resolve(root, name));
        if (stats.isDirectory()) return [];
        if (stats.size > MAX_FILE_MIB * 2 ** 20) return unreadable(name, `it is larger than ${MAX_FILE_MIB} MiB`);
        return [decodeFile(name, readFileSync(resolve(root, name)), problems)];
      } catch (error) {
        return unreadable(name, codeOf(error) === "ENOENT" ? "it is a link to nothing" : messageOf(error));
      }
    });
  };
}

export function snapshotReader({ files }: ConfigSnapshot): DirectoryReader {
  const byDir = groupBy(files, ({ name }) => posix.dirname(name));
  return (dir) => byDir.get(dir) ?? [];
}

export function relativeDir(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/") || ".";
}

/**
 * The stock engines follow links to a local module, which shows in `path.module`.
 * `recorded` is their spelling of the result, used when it still leads to the same place.
 */
export function followLinks(root: string, dir: string, recorded: string | undefined): string {
  try {
    const realRoot = realpathSync.native(root);
    const real = realpathSync.native(resolve(realRoot, dir));
    if (real === resolve(realRoot, dir)) return dir;
    return recorded && resolve(realRoot, recorded) === real ? recorded : relativeDir(realRoot, real);
  } catch {
    // Reading the directory reports what is wrong with it.
    return dir;
  }
}

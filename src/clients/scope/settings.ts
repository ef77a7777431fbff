// A provider's settings as flat text, and the files that they name.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { homedir } from "node:os";
import { append } from "../../base/maps.js";
import type { Environment } from "../../config/files.js";
import { childrenOf, isWhollyKnown } from "../../values/inspect.js";
import { deepMarks, unmarkDeep } from "../../values/marks.js";
import { toPlain } from "../../values/plain.js";
import type { BlockSchema } from "../../values/schema.js";
import { entryOf, isMapping, isSequence, type Value } from "../../values/value.js";

/** `isSensitive` is the schema's word, and `isMarked` the configuration's. */
export type SettingText = Readonly<{ text: string; isSensitive: boolean; isMarked: boolean }>;

export type Machine = Readonly<{ dir: string; env: Environment }>;

/** No sign-in needs more, and a larger file is not read. */
const LARGEST_FILE_BYTES = 4 << 20;

function textsIn(value: Value): string[] {
  if (isSequence(value)) return value.items.flatMap(textsIn);
  if (value.kind === "string") return value.value ? [value.value] : [];
  if (value.kind === "null" || (isMapping(value) && value.entries.size === 0)) return [];
  return [isWhollyKnown(value) ? JSON.stringify(toPlain(unmarkDeep(value))) : "(not known)"];
}

/** Those that are set, by their path without list indexes, such as `assume_role.role_arn`. */
export function settingTexts(settings: Value, schema: BlockSchema): Map<string, SettingText[]> {
  const found = new Map<string, SettingText[]>();
  const visit = (value: Value | undefined, block: BlockSchema, prefix: string, inMarked: boolean): void => {
    if (!value) return;
    const marked = inMarked || value.marks !== 0;
    if (isSequence(value) || value.kind === "map") {
      for (const child of childrenOf(value)) visit(child, block, prefix, marked);
      return;
    }
    for (const [name, nested] of block.blocks) visit(entryOf(value, name), nested.block, `${prefix}${name}.`, marked);
    for (const [name, { nested, sensitive: isSensitive = false }] of block.attributes) {
      const part = entryOf(value, name);
      if (nested) visit(part, nested.block, `${prefix}${name}.`, marked);
      if (nested || !part) continue;
      const isMarked = marked || deepMarks(part) !== 0;
      for (const text of textsIn(part)) append(found, prefix + name, { text, isSensitive, isMarked });
    }
  };
  visit(settings, schema, "", false);
  return found;
}

export const homeOf = (env: Environment): string => env.HOME || env.USERPROFILE || homedir();

/** As providers read a path: `~` is the home directory. */
export function pathOn({ dir, env }: Machine, path: string): string {
  return resolve(
    dir,
    path.replace(/^~(?=[\\/])/, () => homeOf(env)),
  );
}

/** Nothing when the text names no file that can be read, as when it is a key itself and not the key's path. */
export function fileText(machine: Machine, text: string): string | undefined {
  try {
    const path = pathOn(machine, text);
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_FILE_BYTES ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

import type { InstanceAddress } from "../../addresses/instance.js";
import { withCopiesMarked } from "../../secrets/secrets.js";
import { markedPaths, markPaths } from "../../values/marks.js";
import type { BlockSchema } from "../../values/schema.js";
import { entryOf, SENSITIVE, type Path, type Value } from "../../values/value.js";
import { quoted } from "../text.js";
import { compareBlock, type Sides } from "./compare.js";
import type { Difference, DiffStyle } from "./difference.js";

/** `terraform_data` copies its input to its output, and state does not record that the copy is sensitive too. */
function withOutputMarked({ type }: InstanceAddress, value: Value): Value {
  const input = type === "terraform_data" ? entryOf(value, "input") : undefined;
  if (!input || entryOf(value, "output")?.kind === "unknown") return value;
  const paths = markedPaths(input, SENSITIVE).map((path) => ["output", ...path]);
  return markPaths(value, paths, SENSITIVE);
}

export function compareObject(
  object: Readonly<{ address: InstanceAddress; before: Value; after: Value; replacePaths?: readonly Path[] }>,
  block: BlockSchema,
  { showSensitive = false }: DiffStyle,
): Difference {
  const [before, after] = withCopiesMarked(
    [object.before, object.after].map((value) => withOutputMarked(object.address, value)),
  );
  return compareBlock({ before, after, forcing: object.replacePaths ?? [], showSensitive }, block);
}

/** `resource "aws_vpc" "main"` */
export function blockHeader({ mode, type, name }: InstanceAddress): string {
  return `${mode === "managed" ? "resource" : mode} ${quoted(type)} ${quoted(name)}`;
}

/** For a value that no resource holds. */
export function sidesOf(before: Value | undefined, after: Value | undefined, style: DiffStyle): Sides {
  return { before, after, forcing: [], showSensitive: style.showSensitive ?? false };
}

import type { ResourceMode, ResourceName } from "../addresses/instance.js";
import { problem, type Diagnostic } from "../base/diagnostic.js";
import { memoised } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import type { Traversal } from "../hcl/ast.js";
import { pathOf } from "../hcl/static.js";
import type { Path } from "../values/value.js";

type Subject =
  | { kind: "variable" | "local"; name: string }
  | { kind: "resource"; resource: ResourceName }
  | { kind: "module"; name: string }
  | { kind: "count" | "each" | "path" | "terraform"; name: string }
  | { kind: "self" }
  | { kind: "caller" };

/** `rest` is the steps after the subject, up to the first that needs evaluating. */
export type Reference = Readonly<{ range: SourceRange; rest: Path } & Subject>;

const NAMED_KINDS = new Map<string, Extract<Subject, { name: string }>["kind"]>([
  ["var", "variable"],
  ["local", "local"],
  ["module", "module"],
  ["count", "count"],
  ["each", "each"],
  ["path", "path"],
  ["terraform", "terraform"],
  ["tofu", "terraform"],
]);

/** The words that may stand before a resource's type. */
export const MODES: ReadonlyMap<string, ResourceMode> = new Map([
  ["resource", "managed"],
  ["data", "data"],
  ["ephemeral", "ephemeral"],
]);

const RESERVED = ["template", "lazy", "arg"];

/** The name under which a `list` block is declared, which is written as `list.TYPE.NAME`. */
export function listResourceName(type: string, name: string): ResourceName {
  return { mode: "managed", type: "list", name: `${type}.${name}` };
}

function interpret({ root, steps, range }: Traversal): Reference | Diagnostic {
  const path = pathOf(steps);
  const [first, second] = path;
  const invalid = (detail: string): Diagnostic => problem("invalid-reference", "Invalid reference", detail, range);
  if (root === "self" || root === "caller") return { kind: root, range, rest: path };

  const kind = NAMED_KINDS.get(root);
  if (kind) {
    if (typeof first === "string") return { kind, name: first, range, rest: path.slice(1) };
    return invalid(`"${root}" cannot be used whole or indexed. Follow it with a dot and a name.`);
  }
  const mode = MODES.get(root);
  if (mode) {
    if (typeof first === "string" && typeof second === "string") {
      return { kind: "resource", resource: { mode, type: first, name: second }, range, rest: path.slice(2) };
    }
    return invalid(`"${root}" must be followed by a type and a name, as in ${root}.TYPE.NAME.`);
  }
  if (root === "list" && typeof first === "string" && typeof second === "string")
    return { kind: "resource", resource: listResourceName(first, second), range, rest: path.slice(2) };
  if (RESERVED.includes(root)) {
    const detail = `"${root}" is a reserved name. For a resource of that type, write resource.${root}.NAME.`;
    return problem("invalid-reference", "Reserved symbol name", detail, range);
  }
  if (typeof first !== "string") {
    return invalid(
      `"${root}" is taken for a resource type, so a dot and the resource's name must follow it. ` +
        "If text is meant, put it in quotes.",
    );
  }
  return { kind: "resource", resource: { mode: "managed", type: root, name: first }, range, rest: path.slice(1) };
}

/** What a traversal refers to, or why it refers to nothing. A traversal always gives the same object. */
export const interpretTraversal: (traversal: Traversal) => Reference | Diagnostic = memoised(interpret);

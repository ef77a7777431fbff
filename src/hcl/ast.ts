import type { SourceRange } from "../base/source.js";
import type { Value } from "../values/value.js";

/** Blocks, brackets, templates, splats, conditionals and unary operators together may nest this deep. */
export const MAX_SYNTAX_NESTING = 256;

type Node<Kind, Rest = unknown> = Readonly<{ kind: Kind; range: SourceRange } & Rest>;

/** `.name`, or `[0]`, `["name"]` and the older `.0`. */
export type StaticStep = Node<"attribute", { name: string }> | Node<"key", { key: Value }>;

/** `each` is what it applies to every element. */
export type Splat = Node<"splat", { each: readonly Step[] }>;

export type Step = StaticStep | Node<"index", { key: Expression }> | Splat;

export type BinaryOperator = "||" | "&&" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "%";

export type Operation = Readonly<{ operator: BinaryOperator; operand: Expression }>;

export type ObjectItem = Readonly<{ key: Expression; value: Expression }>;

/** A root name and the steps after it, up to the first that needs evaluating. */
export type Traversal = Node<"traversal", { root: string; steps: readonly StaticStep[] }>;

/** The steps that follow any other term. */
export type Access = Node<"access", { source: Expression; steps: readonly Step[] }>;

/** A run of left-associative operators, kept flat so that its length costs no stack. */
export type Binary = Node<"binary", { first: Expression; rest: readonly Operation[] }>;

export type Unary = Node<"unary", { operator: "-" | "!"; operand: Expression }>;

export type Conditional = Node<"conditional", { condition: Expression; whenTrue: Expression; whenFalse: Expression }>;

/** `name` includes any namespace, as in `provider::aws::arn_parse`. `expandsLast` is a final `...`. */
export type Call = Node<
  "call",
  { name: string; nameRange: SourceRange; args: readonly Expression[]; expandsLast: boolean }
>;

/** With a `key` it builds an object, and `grouped` is the `...` after the value. */
export type For = Node<
  "for",
  {
    keyName?: string;
    valueName: string;
    collection: Expression;
    key?: Expression;
    value: Expression;
    condition?: Expression;
    grouped: boolean;
  }
>;

export type ForHeader = Pick<For, "keyName" | "valueName" | "collection">;

/** A key that is a traversal without steps stands for its own name. Only in JSON is a repeated key an error. */
export type ObjectLiteral = Node<"object", { items: readonly ObjectItem[]; json?: boolean }>;

/** Always yields a string. Plain text is a string literal among the parts; a quoted `"a"` is a template of one. */
export type Template = Node<"template", { parts: readonly Expression[] }>;

/** A string of the JSON syntax, which is a template, plain text or an expression according to its use. */
export type JsonString = Node<"json-string", { text: string }>;

export type Expression =
  | Node<"literal", { value: Value }>
  | Traversal
  | Access
  | Binary
  | Unary
  | Conditional
  | Call
  | For
  | Node<"tuple", { items: readonly Expression[] }>
  | ObjectLiteral
  | Template
  /** `(x)`, or `"${x}"` alone, which keeps the type of x. */
  | Node<"wrapped", { inner: Expression; quoted: boolean }>
  /** A `for` directive: the strings that the loop yields, joined. */
  | Node<"join", { loop: For }>
  | JsonString;

import type { SourceRange } from "../base/source.js";
import { parseNumber } from "../values/number.js";
import { FALSE, nullValue, numberValue, TRUE, type Value } from "../values/value.js";
import type { BinaryOperator, Expression, For, ForHeader, ObjectItem, Operation, StaticStep, Step } from "./ast.js";
import type { Scanner, TokenKind } from "./scanner.js";
import { readHeredoc, readQuoted } from "./template-parser.js";

const PRECEDENCE: Partial<Record<TokenKind, number>> & Record<BinaryOperator, number> = {
  "||": 1,
  "&&": 2,
  "==": 3,
  "!=": 3,
  "<": 4,
  "<=": 4,
  ">": 4,
  ">=": 4,
  "+": 5,
  "-": 5,
  "*": 6,
  "/": 6,
  "%": 6,
};

const KEYWORDS = new Map<string, Value>([
  ["true", TRUE],
  ["false", FALSE],
  ["null", nullValue()],
]);

const isOperator = (kind: TokenKind): kind is BinaryOperator => PRECEDENCE[kind] !== undefined;

export function readExpression(scanner: Scanner): Expression {
  const { start } = scanner;
  scanner.descend();
  let expression = readOperations(scanner, 1);
  if (scanner.take("?")) {
    const whenTrue = readExpression(scanner);
    if (!scanner.take(":")) {
      scanner.fail("Missing false expression in conditional", "A conditional needs a colon and a second result.");
    }
    const whenFalse = readExpression(scanner);
    expression = { kind: "conditional", condition: expression, whenTrue, whenFalse, range: scanner.since(start) };
  }
  scanner.depth--;
  return expression;
}

/** Each operand takes the operators that bind tighter than its own, so those left apply from left to right. */
function readOperations(scanner: Scanner, weakest: number): Expression {
  const { start } = scanner;
  const first = readTerm(scanner);
  const rest: Operation[] = [];
  for (let operator = scanner.kind; isOperator(operator) && PRECEDENCE[operator] >= weakest; operator = scanner.kind) {
    scanner.next();
    scanner.descend();
    rest.push({ operator, operand: readOperations(scanner, PRECEDENCE[operator] + 1) });
    scanner.depth--;
  }
  return rest.length === 0 ? first : { kind: "binary", first, rest, range: scanner.since(start) };
}

function readTerm(scanner: Scanner): Expression {
  const { start, kind } = scanner;
  if (kind === "-" || kind === "!") {
    scanner.next();
    scanner.descend();
    const operand = readTerm(scanner);
    scanner.depth--;
    return { kind: "unary", operator: kind, operand, range: scanner.since(start) };
  }
  const source = readPrimary(scanner);
  if (!scanner.at(".") && !scanner.at("[")) return source;
  return attachSteps(source, readSteps(scanner));
}

function attachSteps(source: Expression, steps: readonly Step[]): Expression {
  const { file, start } = source.range;
  const through = (last: Step | undefined): SourceRange => ({ file, start, end: (last ?? source).range.end });
  if (source.kind !== "traversal") return { kind: "access", source, steps, range: through(steps.at(-1)) };
  const fixed: StaticStep[] = [];
  for (const step of steps) {
    if (step.kind !== "attribute" && step.kind !== "key") break;
    fixed.push(step);
  }
  const traversal: Expression = { kind: "traversal", root: source.root, steps: fixed, range: through(fixed.at(-1)) };
  if (fixed.length === steps.length) return traversal;
  return { kind: "access", source: traversal, steps: steps.slice(fixed.length), range: through(steps.at(-1)) };
}

function readSteps(scanner: Scanner): Step[] {
  const steps: Step[] = [];
  for (;;) {
    const { start } = scanner;
    if (scanner.take(".")) {
      steps.push(scanner.take("*") ? readAttributeSplat(scanner, start) : readAfterDot(scanner, start));
    } else if (scanner.at("[")) {
      steps.push(readBracketed(scanner));
    } else {
      return steps;
    }
  }
}

function readAfterDot(scanner: Scanner, start: number): StaticStep {
  if (!scanner.at("number")) {
    const name = scanner.takeName("Invalid attribute name", "A name must follow the dot.");
    return { kind: "attribute", name, range: scanner.since(start) };
  }
  if (scanner.token().includes(".")) {
    scanner.fail("Invalid legacy index syntax", "Two indexes in a row cannot be written with dots. Use brackets.");
  }
  const key = readNumber(scanner);
  return { kind: "key", key, range: scanner.since(start) };
}

/** The older `.*` reaches only as far as the dotted steps go. */
function readAttributeSplat(scanner: Scanner, start: number): Step {
  const each: Step[] = [];
  for (let dot = scanner.start; scanner.take("."); dot = scanner.start) {
    if (scanner.at("*"))
      scanner.fail("Nested splat expression not allowed", "Write [*] in place of .* to nest splats.");
    each.push(readAfterDot(scanner, dot));
  }
  return { kind: "splat", each, range: scanner.since(start) };
}

function readBracketed(scanner: Scanner): Step {
  const { start } = scanner;
  const outer = scanner.open();
  if (scanner.take("*")) {
    scanner.close("]", outer, "Missing close bracket on splat index", "A splat is written [*].");
    scanner.descend();
    const each = readSteps(scanner);
    scanner.depth--;
    return { kind: "splat", each, range: scanner.since(start) };
  }
  const key = readExpression(scanner);
  scanner.close("]", outer, "Missing close bracket on index", 'An index holds one expression and ends with "]".');
  const range = scanner.since(start);
  const constant = key.kind === "template" && key.parts.length === 1 ? key.parts[0] : key;
  return constant?.kind === "literal" ? { kind: "key", key: constant.value, range } : { kind: "index", key, range };
}

function readNumber(scanner: Scanner): Value {
  const number = parseNumber(scanner.token());
  if (number === undefined) scanner.fail("Invalid number literal", "This cannot be read as a number.");
  scanner.next();
  return numberValue(number);
}

function readPrimary(scanner: Scanner): Expression {
  const { start } = scanner;
  switch (scanner.kind) {
    case "name": {
      const root = scanner.token();
      scanner.next();
      if (scanner.at("(") || scanner.at("::")) return readCall(scanner, root, start);
      const value = KEYWORDS.get(root);
      const range = scanner.since(start);
      return value ? { kind: "literal", value, range } : { kind: "traversal", root, steps: [], range };
    }
    case "number":
      return { kind: "literal", value: readNumber(scanner), range: scanner.since(start) };
    case "quote":
      return readQuoted(scanner);
    case "heredoc":
      return readHeredoc(scanner);
    case "(": {
      const outer = scanner.open();
      const inner = readExpression(scanner);
      scanner.close(")", outer, "Unbalanced parentheses", "A closing parenthesis is expected here.");
      return { kind: "wrapped", inner, quoted: false, range: scanner.since(start) };
    }
    case "[":
      return readTuple(scanner);
    case "{":
      return readObject(scanner);
    case "end":
      return scanner.fail("Missing expression", "The text ends where an expression is expected.");
    default: {
      const isHeredoc = scanner.text.startsWith("<<", start);
      const hint = isHeredoc ? " A heredoc starts as in <<EOT, with no space before the name or after it." : "";
      return scanner.fail("Invalid expression", `An expression is expected here.${hint}`);
    }
  }
}

function readCall(scanner: Scanner, firstName: string, start: number): Expression {
  let name = firstName;
  while (scanner.take("::")) name += `::${scanner.takeName("Missing function name", 'A name must follow "::".')}`;
  const nameRange = scanner.since(start);
  if (!scanner.at("(")) scanner.fail("Missing open parenthesis", "A function's name is followed by its arguments.");
  const outer = scanner.open();
  const args: Expression[] = [];
  let expandsLast = false;
  while (!scanner.at(")")) {
    args.push(readExpression(scanner));
    expandsLast = scanner.take("...");
    if (expandsLast || !scanner.take(",")) break;
  }
  if (expandsLast) scanner.close(")", outer, "Missing closing parenthesis", 'Only the last argument may take "...".');
  else scanner.close(")", outer, "Missing argument separator", "A comma or a closing parenthesis is expected here.");
  return { kind: "call", name, nameRange, args, expandsLast, range: scanner.since(start) };
}

function readTuple(scanner: Scanner): Expression {
  const { start } = scanner;
  const outer = scanner.open();
  if (scanner.atKeyword("for")) return readFor(scanner, "]", outer, start);
  const items: Expression[] = [];
  while (!scanner.at("]")) {
    items.push(readExpression(scanner));
    if (!scanner.take(",")) break;
  }
  scanner.close("]", outer, "Missing item separator", "A comma or a closing bracket is expected here.");
  return { kind: "tuple", items, range: scanner.since(start) };
}

function readObject(scanner: Scanner): Expression {
  const { start } = scanner;
  const outer = scanner.open();
  if (scanner.atKeyword("for")) return readFor(scanner, "}", outer, start);
  scanner.skipsNewlines = false;
  const items: ObjectItem[] = [];
  while (!scanner.at("}")) {
    if (scanner.take("newline")) continue;
    const key = readExpression(scanner);
    if (!scanner.take("=") && !scanner.take(":")) {
      scanner.fail("Missing key/value separator", 'In an object, "=" and a value must follow each key.');
    }
    items.push({ key, value: readExpression(scanner) });
    if (!scanner.take(",") && !scanner.take("newline")) break;
  }
  scanner.close(
    "}",
    outer,
    "Missing attribute separator",
    "A comma, a line break or a closing brace is expected here.",
  );
  return { kind: "object", items, range: scanner.since(start) };
}

const INVALID_FOR = "Invalid 'for' expression";

/** `for k, v in collection`, which a directive shares. */
export function readForHeader(scanner: Scanner): ForHeader {
  scanner.next();
  const first = scanner.takeName(INVALID_FOR, 'A name must follow "for".');
  const second = scanner.take(",") ? scanner.takeName(INVALID_FOR, "A second name must follow the comma.") : undefined;
  if (!scanner.atKeyword("in")) scanner.fail(INVALID_FOR, 'The word "in" must follow the names.');
  scanner.next();
  const names = second === undefined ? { valueName: first } : { keyName: first, valueName: second };
  return { ...names, collection: readExpression(scanner) };
}

function readFor(scanner: Scanner, closing: "]" | "}", outer: boolean, start: number): For {
  const header = readForHeader(scanner);
  if (!scanner.take(":")) scanner.fail(INVALID_FOR, "A colon must follow the collection.");
  let value = readExpression(scanner);
  let key: Expression | undefined;
  let grouped = false;
  if (closing === "}") {
    if (!scanner.take("=>")) scanner.fail(INVALID_FOR, "To build an object, give a key and a value: key => value.");
    key = value;
    value = readExpression(scanner);
    grouped = scanner.take("...");
  } else if (scanner.at("=>") || scanner.at("...")) {
    scanner.fail(INVALID_FOR, "Keys and grouping are for objects, which are built in braces.");
  }
  let condition: Expression | undefined;
  if (scanner.atKeyword("if")) {
    scanner.next();
    condition = readExpression(scanner);
  }
  scanner.close(closing, outer, INVALID_FOR, `The closing "${closing}" is expected here.`);
  return { kind: "for", ...header, key, value, condition, grouped, range: scanner.since(start) };
}

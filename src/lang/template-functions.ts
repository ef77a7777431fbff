// The two functions that run the evaluator themselves.
import { Diagnostics, isError, present } from "../base/diagnostic.js";
import { describePlace, type SourceFile } from "../base/source.js";
import type { Expression, Traversal } from "../hcl/ast.js";
import { parseTemplate } from "../hcl/parse.js";
import { isIdentifier } from "../hcl/scanner.js";
import { freeTraversals } from "../hcl/visit.js";
import { deepMarks, unmarkDeep, withMarks } from "../values/marks.js";
import { DYNAMIC, STRING } from "../values/types.js";
import { isMapping, type Marks, type Value } from "../values/value.js";
import { bind, type Context } from "./context.js";
import { valueOf } from "./expression.js";
import { callFunction, FunctionError, refusal, type LanguageFunction } from "./functions/function.js";
import { builtInFunction } from "./functions/table.js";

/** How many templates may be running inside one another. */
const MAX_TEMPLATE_DEPTH = 100;
const TOO_DEEP = `templates may call one another at most ${MAX_TEMPLATE_DEPTH} levels deep`;
const MAX_REMEMBERED = 200;

type Parsed = Readonly<{ name: string; expression: Expression; needs: readonly Traversal[] }>;

/** By text, since every instance of a resource renders the same one. */
const remembered = new Map<string, Parsed>();

/** The message can be shown when only the variables are marked: the evaluator has kept those out of it. */
function failure(diagnostics: Diagnostics, secret: boolean): FunctionError {
  const { summary, detail, range } = present(diagnostics.all.find(isError), "a template's error");
  if (detail.includes(TOO_DEEP)) return refusal(TOO_DEEP);
  const message = `${range ? `${describePlace(range)}: ` : ""}${summary}; ${detail}`;
  return secret ? new FunctionError(message) : refusal(message);
}

function parse(file: SourceFile, secret: boolean): Parsed {
  const known = remembered.get(file.text);
  if (known?.name === file.name) return known;
  const diagnostics = new Diagnostics();
  const expression = parseTemplate(file, diagnostics);
  if (!expression) throw failure(diagnostics, secret);
  const parsed = { name: file.name, expression, needs: freeTraversals(expression) };
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(file.text, parsed);
  return parsed;
}

/** `textMarks` are those of the template itself, and `covered` those that were taken off the variables. */
function render(file: SourceFile, textMarks: Marks, variables: Value, covered: Marks, outer: Context): Value {
  if (outer.templateDepth >= MAX_TEMPLATE_DEPTH) throw refusal(TOO_DEEP);
  outer.budget.countRound();
  const secret = (textMarks | outer.covered) !== 0;
  const { expression, needs } = parse(file, secret);
  if (!isMapping(variables)) throw refusal("a map or an object is required", 1);
  const missing = needs.find(({ root }) => !variables.entries.has(root));
  if (missing) {
    const message = `there is no key "${missing.root}", which ${describePlace(missing.range)} refers to`;
    throw secret ? new FunctionError(message, 1) : refusal(message, 1);
  }

  const diagnostics = new Diagnostics();
  let context: Context = { ...outer, bindings: undefined, diagnostics, templateDepth: outer.templateDepth + 1 };
  for (const [name, value] of variables.entries) {
    if (!isIdentifier(name)) throw new FunctionError(`the key "${name}" is not a valid name for a variable`, 1);
    context = bind(context, name, value, covered);
  }
  const result = evaluateWithinStack(expression, context);
  if (diagnostics.hasErrors) throw failure(diagnostics, secret);
  return withMarks(result, textMarks | covered);
}

/** Each of a chain of templates may nest to the limit, which together can be more than the stack holds. */
function evaluateWithinStack(expression: Expression, context: Context): Value {
  try {
    return valueOf(expression, context);
  } catch (error) {
    if (error instanceof RangeError && context.templateDepth === 1)
      throw refusal("the templates are nested too deeply");
    throw error;
  }
}

function readTemplate(path: Value, context: Context): string {
  const file = present(builtInFunction("file"), "the file function");
  const text = callFunction(file, [path], present(context.scope, "a scope").functions);
  if (text.kind !== "string") throw refusal("the file cannot be read", 0);
  return text.value;
}

/** These are made for each call, since they go on from the caller's context. */
export function templateFunction(name: string, context: Context): LanguageFunction | undefined {
  if (name !== "templatefile" && name !== "templatestring") return undefined;
  const fromFile = name === "templatefile";
  return {
    parameters: [
      { name: fromFile ? "path" : "template", type: STRING, allowMarked: true },
      { name: "vars", type: DYNAMIC, allowMarked: true },
    ],
    returns: DYNAMIC,
    nullable: true,
    call([source, variables]) {
      if (source?.kind !== "string" || !variables) throw new Error(`${name} was called without its arguments`);
      if (!fromFile)
        return render({ name: "template", text: source.value }, source.marks, variables, variables.marks, context);
      const file = { name: source.value, text: readTemplate(source, context) };
      return render(file, source.marks, unmarkDeep(variables), deepMarks(variables), context);
    },
  };
}

// Evaluates what must be known before there is any state or provider: module sources, the backend and encryption.
import { configError, Diagnostics, type Diagnostic } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import { suggestion } from "../base/suggest.js";
import type { Expression } from "../hcl/ast.js";
import type { Scope } from "../lang/context.js";
import { evaluate } from "../lang/evaluate.js";
import { referencesIn, type Reference } from "../lang/references.js";
import { conform } from "../lang/type-constraint.js";
import { ConversionError } from "../values/convert.js";
import { withMarks } from "../values/marks.js";
import { EPHEMERAL, SENSITIVE, stringValue, unknownValue, type Value } from "../values/value.js";
import type { Environment } from "./files.js";
import { inputValue, type Inputs } from "./inputs.js";
import type { ModuleNode, Variable } from "./model.js";

export type StaticContext = Readonly<{ dir: string; env: Environment; workspace: string; inputs: Inputs }>;

/** A variable or local of one module. `expression` stands in the module `within`. */
type Cell = {
  readonly variable?: Variable;
  readonly expression?: Expression;
  readonly within: ModuleNode;
  started: boolean;
  result?: Readonly<{ value: Value; errors: readonly Diagnostic[] }>;
};

export class StaticValues {
  private readonly cells = new Map<ModuleNode, Map<string, Cell>>();

  constructor(private readonly context: StaticContext) {}

  scope(node: ModuleNode): Scope {
    const { dir, env } = this.context;
    return {
      functions: { dir, env, phase: "plan" },
      resolve: (reference, diagnostics) => {
        const value = this.resolve(node, reference, diagnostics);
        if ("kind" in value) return value;
        diagnostics.add({ ...value, range: reference.range });
        return unknownValue();
      },
    };
  }

  private cell(node: ModuleNode, reference: Reference): Cell | undefined {
    if (reference.kind !== "variable" && reference.kind !== "local") return undefined;
    const { kind, name } = reference;
    const cells = getOrCreate(this.cells, node, () => new Map());
    const known = cells.get(`${kind}.${name}`);
    if (known) return known;
    const variable = kind === "variable" ? node.module.variables.get(name) : undefined;
    const local = kind === "local" ? node.module.locals.get(name) : undefined;
    if (!variable && !local) return undefined;
    const cell: Cell = variable
      ? { variable, expression: node.call?.arguments.get(name), within: node.parent ?? node, started: false }
      : { expression: local?.value, within: node, started: false };
    if (variable && node.parent && !cell.expression) {
      cell.result = this.settle(variable, undefined, new Diagnostics(), "Set it in the module block.");
    }
    cells.set(`${kind}.${name}`, cell);
    return cell;
  }

  private resolve(node: ModuleNode, reference: Reference, diagnostics: Diagnostics): Value | Diagnostic {
    if (reference.kind === "variable" || reference.kind === "local") {
      const { kind, name } = reference;
      const cell = this.cell(node, reference);
      if (!cell) {
        const names = [...(kind === "local" ? node.module.locals : node.module.variables).keys()];
        return configError(`Undefined ${kind}`, `This module has no ${kind} "${name}".${suggestion(name, names)}`);
      }
      if (cell.variable?.constant === false) {
        const detail = `This value is needed before any provider runs, and var.${name} has const = false.`;
        return configError("Dynamic value in static context", detail);
      }
      if (!cell.started) this.compute(cell);
      if (!cell.result) return configError("Circular reference", `The ${kind} "${name}" depends on itself.`);
      diagnostics.addAll(cell.result.errors);
      return cell.result.value;
    }
    if (reference.kind === "path" || reference.kind === "terraform") {
      const known = new Map([
        ["path.module", node.dir],
        ["path.root", "."],
        ["path.cwd", this.context.dir],
        ["terraform.workspace", this.context.workspace],
      ]).get(`${reference.kind}.${reference.name}`);
      if (known !== undefined) return stringValue(known);
    }
    return configError(
      "Dynamic value in static context",
      "This value is needed before any provider runs, so it can use only variables, locals, path and the workspace.",
    );
  }

  /** Computes what the cell refers to first, with a stack of its own, so that a long chain needs no recursion. */
  private compute(first: Cell): void {
    const stack: [Cell, boolean][] = [[first, false]];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const [cell, ready] = top;
      if (ready) cell.result ??= this.evaluateCell(cell);
      if (cell.started) continue;
      cell.started = true;
      stack.push([cell, true]);
      for (const reference of cell.expression ? referencesIn(cell.expression) : []) {
        const needed = this.cell(cell.within, reference);
        if (needed && !needed.started) stack.push([needed, false]);
      }
    }
  }

  private evaluateCell({ variable, expression, within }: Cell): Cell["result"] {
    const found = new Diagnostics();
    const value = expression && evaluate(expression, this.scope(within), found);
    if (!variable) return { value: value ?? unknownValue(), errors: [...new Set(found.all)] };
    if (value) return this.settle(variable, value, found, "The module block must not set it to null.");
    const given = inputValue(this.context.inputs, variable, found);
    return this.settle(variable, given, found, "Give it with -var or -var-file.");
  }

  private settle(variable: Variable, given: Value | undefined, found: Diagnostics, ifUnset: string): Cell["result"] {
    const { name, constraint, range } = variable;
    const chosen = !given || (given.kind === "null" && !variable.nullable) ? variable.default : given;
    const value = chosen && constraint ? conform(chosen, constraint) : chosen;
    if (!value) {
      const detail = `"${name}" has no value, and one is needed before anything else. ${ifUnset}`;
      found.error("variable-missing", "No value for required variable", detail, range);
    } else if (value instanceof ConversionError) {
      found.error(
        "invalid-variable",
        "Invalid value for input variable",
        `The value for "${name}" does not fit: ${value.message}.`,
        range,
      );
    } else {
      const marks = (variable.sensitive ? SENSITIVE : 0) | (variable.ephemeral ? EPHEMERAL : 0);
      return { value: withMarks(value, marks), errors: [...new Set(found.all)] };
    }
    return { value: unknownValue(), errors: [...new Set(found.all)] };
  }
}

/** Sees variables, locals, `path` and the workspace. */
export function staticScope(node: ModuleNode, context: StaticContext): Scope {
  return new StaticValues(context).scope(node);
}

// What the names in an expression mean inside one module instance.
import type { Diagnostics } from "../base/diagnostic.js";
import type { Scope } from "../lang/context.js";
import type { FunctionContext, LanguageFunction } from "../lang/functions/function.js";
import type { Reference } from "../lang/references.js";
import type { ConfigNode } from "../references/graph.js";
import { misplaced, undeclared } from "../references/undeclared.js";
import { withMarks } from "../values/marks.js";
import { boolValue, EPHEMERAL, stringValue, unknownValue, type Value } from "../values/value.js";
import type { Instance } from "./instances/expansion.js";
import type { ModuleInstance } from "./module-instance.js";

/** `own` answers a declaration's references to itself, as in a variable's validation. */
export type Bindings = Instance &
  Readonly<{ self?: Value; caller?: Value; own?: Readonly<{ node: ConfigNode; value: Value }> }>;

export class ModuleScope implements Scope {
  /** Provider calls that evaluation started. It must be run again when they have answered. */
  readonly pending: Promise<unknown>[] = [];

  constructor(
    private readonly module: ModuleInstance,
    private readonly bindings: Bindings,
    readonly functions: FunctionContext = module.resources.functions,
  ) {}

  lookupFunction(name: string): LanguageFunction | undefined {
    return this.module.context.providerFunctions.lookup(this.module.node, name, this.pending);
  }

  resolve(reference: Reference, diagnostics: Diagnostics): Value {
    const { module, bindings } = this;
    switch (reference.kind) {
      case "variable":
      case "local":
      case "resource":
      case "module": {
        const node = module.target(reference);
        if (node) return node === bindings.own?.node ? bindings.own.value : module.cellValue(node);
        const error = undeclared(module.node, reference);
        if (error) diagnostics.add(error);
        return unknownValue();
      }
      case "self":
      case "caller":
      case "count":
      case "each":
      case "path":
      case "terraform": {
        const value =
          "name" in reference ? this.#builtIn(`${reference.kind}.${reference.name}`) : bindings[reference.kind];
        if (!value) diagnostics.add(misplaced(reference.kind, reference.range));
        return value ?? unknownValue();
      }
    }
  }

  #builtIn(name: string): Value | undefined {
    const { context, functions } = this.module.resources;
    switch (name) {
      case "count.index":
        return this.bindings.index;
      case "each.key":
        return this.bindings.each?.key;
      case "each.value":
        return this.bindings.each?.value;
      case "path.module":
        return stringValue(this.module.node.dir);
      case "path.root":
        return stringValue(".");
      case "path.cwd":
        return stringValue(context.builtIns.cwd);
      case "terraform.workspace":
        return stringValue(context.builtIns.workspace);
      case "terraform.applying":
        // Prior values are evaluated as at apply, even in a run that only plans.
        return withMarks(boolValue(functions.phase === "apply" && context.builtIns.applying), EPHEMERAL);
      default:
        return undefined;
    }
  }
}

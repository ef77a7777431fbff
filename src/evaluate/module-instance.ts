// Every value is a memoised cell, evaluated when it is first asked for.
import { formatModule, type InstanceKey, type ModuleAddress } from "../addresses/instance.js";
import { Diagnostics, fail, isError, type Diagnostic } from "../base/diagnostic.js";
import { errorsOf, ignoreErrors, mergeErrors, NO_ERRORS, rethrow, throwErrors, type Errors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import type { ModuleCall, ModuleNode, Repetition } from "../config/model.js";
import type { Expression } from "../hcl/ast.js";
import type { Body } from "../hcl/body.js";
import type { Scope } from "../lang/context.js";
import { decodeBody } from "../lang/decode.js";
import { evaluate, evaluateInParts } from "../lang/evaluate.js";
import { referenceValues } from "../lang/reference-values.js";
import { referencesIn, referencesInBody, type Reference } from "../lang/references.js";
import { callName, type ConfigNode } from "../references/graph.js";
import { isWhollyKnown } from "../values/inspect.js";
import type { BlockSchema } from "../values/schema.js";
import { objectValue, unknownValue, type Value } from "../values/value.js";
import { Replay } from "./functions/provider-functions.js";
import { InstanceCount } from "./instances/count.js";
import { anyInstance, collect, instanceForKey, instancesOf, SINGLE, type Instance } from "./instances/expansion.js";
import { outputValue, variableValue } from "./named-values.js";
import type { EvalContext, Evaluated, ResourceValues } from "./resource-values.js";
import { ModuleScope, type Bindings } from "./scope.js";

type Cell = { promise: Promise<Evaluated>; evaluated?: Evaluated };

export type Children = ReadonlyMap<InstanceKey, ModuleInstance>;

export class ModuleInstance {
  readonly address: ModuleAddress;
  readonly text: string;
  readonly context: EvalContext;
  /** By declaration. The cell for a child's output holds the call's value, cut down to that output. */
  readonly #cells = new Map<ConfigNode, Cell>();
  readonly #children = new Map<ModuleCall, Promise<Children>>();
  readonly #expansions = new Map<Repetition | undefined, Promise<ReadonlyMap<InstanceKey, Instance>>>();
  readonly #prepared = new Map<readonly Reference[], Promise<Errors>>();
  readonly #count: InstanceCount;
  readonly #targets = new Map<Reference, ConfigNode | undefined>();

  constructor(
    readonly resources: ResourceValues,
    readonly node: ModuleNode = resources.context.graph.root,
    readonly parent?: ModuleInstance,
    readonly instance: Instance = SINGLE,
  ) {
    this.address = parent && node.call ? [...parent.address, { name: node.call.name, key: instance.key }] : [];
    this.text = formatModule(this.address);
    this.context = resources.context;
    this.#count = parent ? parent.#count : new InstanceCount();
  }

  ancestor(depth: number): ModuleInstance {
    return this.parent && this.address.length > depth ? this.parent.ancestor(depth) : this;
  }

  target(reference: Reference): ConfigNode | undefined {
    return getOrCreate(this.#targets, reference, () => this.context.graph.target(this.node, reference));
  }

  /** Never rejects for a user's mistake. */
  cell(node: ConfigNode): Promise<Evaluated> {
    return getOrCreate(this.#cells, node, () => {
      const cell: Cell = { promise: this.#settle(node).then((evaluated) => (cell.evaluated = evaluated)) };
      return cell;
    }).promise;
  }

  /** The value of a cell that has been waited for. */
  cellValue(node: ConfigNode): Value {
    return this.#cells.get(node)?.evaluated?.value ?? unknownValue();
  }

  /** Waits for all that the references name, so that evaluating them needs no waiting. */
  prepare(references: readonly Reference[]): Promise<Errors> {
    return getOrCreate(this.#prepared, references, async () => {
      const cells = references.flatMap((reference) => {
        const node = this.target(reference);
        return node ? this.cell(node) : [];
      });
      return (await Promise.all(cells)).reduce((all, { errors }) => mergeErrors(all, errors), NO_ERRORS);
    });
  }

  evaluate(expression: Expression, bindings: Bindings = SINGLE): Promise<Evaluated> {
    const salvage = this.resources.salvages
      ? (scope: Scope): Value => evaluateInParts(expression, scope, new Diagnostics())
      : undefined;
    return this.#run(referencesIn(expression), bindings, (scope, found) => evaluate(expression, scope, found), salvage);
  }

  decode(body: Body, schema: BlockSchema, bindings: Bindings = SINGLE): Promise<Evaluated> {
    return this.#run(referencesInBody(body), bindings, (scope, found) => decodeBody(body, schema, scope, found));
  }

  /** Like `evaluate`, but it throws the errors. */
  async value(expression: Expression, bindings?: Bindings): Promise<Value> {
    return valueOf(await this.evaluate(expression, bindings));
  }

  /** What the references held, for an error about an expression that has been evaluated. */
  valuesIn(expression: Expression, bindings: Bindings = SINGLE): Diagnostic["values"] {
    return this.#redacted(referenceValues(expression, new ModuleScope(this, bindings)));
  }

  async expand(repetition: Repetition | undefined): Promise<readonly Instance[]> {
    return [...(await this.instancesByKey(repetition)).values()];
  }

  instancesByKey(repetition: Repetition | undefined): Promise<ReadonlyMap<InstanceKey, Instance>> {
    return getOrCreate(this.#expansions, repetition, async () => {
      const instances = repetition ? await this.#expand(repetition) : [SINGLE];
      if (repetition) this.#count.check();
      return new Map(instances.map((instance) => [instance.key, instance]));
    });
  }

  async #expand(repetition: Repetition): Promise<readonly Instance[]> {
    const { value, errors } = await this.evaluate(repetition.expression);
    // A error in one value of a map leaves its keys known.
    if (!this.resources.salvages || value.kind === "unknown") throwErrors(errors);
    if (this.resources.abstract && !isWhollyKnown(value)) return [anyInstance(repetition)];
    this.#count.check();
    const instances = this.#instancesOf(repetition, value);
    if (this.resources.abstract) return [anyInstance(repetition)];
    this.#count.add(instances.length, repetition.expression.range);
    return instances;
  }

  #instancesOf(repetition: Repetition, value: Value): readonly Instance[] {
    try {
      return instancesOf(repetition, value);
    } catch (error) {
      const values = this.valuesIn(repetition.expression);
      return rethrow(error, (diagnostic) => ({ ...diagnostic, values }));
    }
  }

  children(call: ModuleCall): Promise<Children> {
    return getOrCreate(this.#children, call, async () => {
      const node = this.node.children.get(call.name);
      if (!node)
        return fail(
          "module-not-installed",
          "Module not available",
          `The module "${call.name}" could not be loaded.`,
          call.range,
        );
      const instances = await this.#callInstances(call);
      // What state holds is within reach, whatever the configuration asks for.
      if (!this.resources.salvages) await this.#countInside(node, instances.length, call);
      return new Map(
        instances.map((instance) => [instance.key, new ModuleInstance(this.resources, node, this, instance)]),
      );
    });
  }

  /** It waits, so that the same call in the parent's other instances is counted before any takes memory. */
  async #countInside(node: ModuleNode, instances: number, { range }: ModuleCall): Promise<void> {
    this.#count.addModules(node, instances, range);
    await Promise.resolve();
    this.#count.check();
  }

  /** The module instance at an address below this one, if the configuration has it. */
  async descend([step, ...rest]: ModuleAddress): Promise<ModuleInstance | undefined> {
    if (!step) return this;
    const call = this.node.module.calls.get(step.name);
    return call && (await this.children(call)).get(step.key)?.descend(rest);
  }

  /** Every instance, below this one, of the module at a path from the root. */
  async instancesOf(path: readonly string[]): Promise<ModuleInstance[]> {
    const name = path[this.address.length];
    const call = name === undefined ? undefined : this.node.module.calls.get(name);
    if (!call) return [this];
    const children = [...(await this.children(call)).values()];
    return (await Promise.all(children.map((child) => child.instancesOf(path)))).flat();
  }

  async #callInstances(call: ModuleCall): Promise<readonly Instance[]> {
    const recorded = [...(this.resources.recordedKeys?.(this, call) ?? [])];
    try {
      this.#refuseLoop(this.context.graph.node(this.node, callName(call.name)));
      const byKey = await this.instancesByKey(call.repetition);
      // Instances that hold no object leave no trace in state, so the configuration counts where it covers state.
      if (recorded.every((key) => byKey.has(key))) return [...byKey.values()];
      return recorded.map((key) => byKey.get(key) ?? instanceForKey(key));
    } catch (error) {
      if (recorded.length === 0) throw error;
      ignoreErrors(error);
      return recorded.map(instanceForKey);
    }
  }

  #refuseLoop(node: ConfigNode): void {
    const loop = this.resources.loopAt?.(node);
    if (loop) throwErrors([loop]);
  }

  /** After an error, `salvage` gives the parts of the value that do not depend on it. */
  async #run(
    references: readonly Reference[],
    bindings: Bindings,
    compute: (scope: Scope, diagnostics: Diagnostics) => Value,
    salvage?: (scope: Scope) => Value,
  ): Promise<Evaluated> {
    const { own } = bindings;
    const needed = await this.prepare(own ? references.filter((one) => this.target(one) !== own.node) : references);
    if (needed.length > 0 && !this.resources.salvages) return { value: unknownValue(), errors: needed };
    let replay: Replay | undefined;
    for (;;) {
      const scope = new ModuleScope(this, bindings, replay?.round(this.resources.functions));
      const found = new Diagnostics();
      const value = compute(scope, found);
      if (scope.pending.length > 0) {
        await Promise.all(scope.pending);
        replay ??= new Replay();
        continue;
      }
      for (const diagnostic of found.all) if (!isError(diagnostic)) this.context.diagnostics.warnOnce(diagnostic);
      if (found.hasErrors) {
        const errors = found.all.filter(isError).map((error) => ({ ...error, values: this.#redacted(error.values) }));
        const rest = salvage?.(scope);
        return { value: rest && !isWhollyKnown(rest) ? rest : unknownValue(), errors: mergeErrors(needed, errors) };
      }
      return { value, errors: needed.length === 0 || isWhollyKnown(value) ? NO_ERRORS : needed };
    }
  }

  /** A value may repeat a secret without carrying its mark. */
  #redacted(values: Diagnostic["values"]): Diagnostic["values"] {
    return values?.map((one) => ({ ...one, statement: this.context.secrets.text(one.statement) }));
  }

  async #settle(node: ConfigNode): Promise<Evaluated> {
    // Each cell starts on an empty stack, so a chain of any length cannot overflow it.
    await Promise.resolve();
    try {
      this.#refuseLoop(node);
      if (node.module !== this.node && node.module.call) return await this.#callValue(node.module.call, node);
      if (node.kind === "variable") return await variableValue(this, node, node.variable);
      if (node.kind === "local") return await this.evaluate(node.local.value);
      if (node.kind === "output") return await outputValue(this, node, node.output);
      if (node.kind === "resource") return await this.resources.resource(this, node.resource);
      if (node.kind === "module") return await this.#callValue(node.call);
    } catch (error) {
      return { value: unknownValue(), errors: errorsOf(error) };
    }
    throw new Error(`${node.address} has no value`);
  }

  async #callValue(call: ModuleCall, only?: ConfigNode): Promise<Evaluated> {
    let errors = NO_ERRORS;
    const instanceValue = async ([key, child]: [InstanceKey, ModuleInstance]): Promise<[InstanceKey, Value]> => {
      const nodes = only ? [only] : [...this.context.graph.nodesIn(child.node).values()];
      const outputs = nodes.filter((node) => node.kind === "output");
      for (const evaluated of await Promise.all(outputs.map((node) => child.cell(node)))) {
        errors = mergeErrors(errors, evaluated.errors);
      }
      return [key, objectValue(outputs.map((node) => [node.output.name, child.cellValue(node)]))];
    };
    const values = new Map(await Promise.all([...(await this.children(call))].map(instanceValue)));
    return {
      value: this.resources.abstract && call.repetition ? unknownValue() : collect(call.repetition, values),
      errors,
    };
  }
}

export function valueOf({ value, errors }: Evaluated): Value {
  throwErrors(errors);
  return value;
}

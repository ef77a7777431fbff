// Every value is a memoised cell, evaluated when it is first asked for.
import { formatModule, type InstanceKey, type ModuleAddress } from "../../addresses/instance.js";
import type { ModuleCall, ModuleNode, Repetition } from "../../config/model.js";
import { DiagnosticError, Diagnostics, fail, isError, type Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Expression } from "../../hcl/ast.js";
import type { Body } from "../../hcl/body.js";
import { decodeBody } from "../../lang/decode.js";
import { evaluate, evaluateInParts } from "../../lang/evaluate.js";
import { referenceValues } from "../../lang/reference-values.js";
import { referencesIn, referencesInBody, type Reference } from "../../lang/references.js";
import type { Scope } from "../../lang/scope.js";
import { isWhollyKnown } from "../../values/inspect.js";
import type { BlockSchema } from "../../values/schema.js";
import { objectValue, unknownValue, type Value } from "../../values/value.js";
import { callName, type ConfigNode } from "../dependencies/graph.js";
import { faultsOf, ignoreFaults, mergeFaults, NO_FAULTS, throwFaults, type Faults } from "../faults.js";
import { remember } from "../remember.js";
import { anyInstance, collect, instanceForKey, instancesOf, SINGLE, type Instance } from "./expansion.js";
import { outputValue, variableValue } from "./named-values.js";
import { Replay } from "./replay.js";
import { ModuleScope, type Bindings } from "./scope.js";
import type { Settled, World } from "./world.js";

type Cell = { promise: Promise<Settled>; settled?: Settled };

export type Children = ReadonlyMap<InstanceKey, ModuleInstance>;

export class ModuleInstance {
  readonly address: ModuleAddress;
  readonly text: string;
  /** By declaration. The cell for a child's output holds the call's value, cut down to that output. */
  readonly #cells = new Map<ConfigNode, Cell>();
  readonly #children = new Map<ModuleCall, Promise<Children>>();
  readonly #expansions = new Map<Repetition | undefined, Promise<ReadonlyMap<InstanceKey, Instance>>>();
  readonly #prepared = new Map<readonly Reference[], Promise<Faults>>();
  readonly #targets = new Map<Reference, ConfigNode | undefined>();

  constructor(
    readonly world: World,
    readonly node: ModuleNode = world.context.config.root,
    readonly parent?: ModuleInstance,
    readonly instance: Instance = SINGLE,
  ) {
    this.address = parent && node.call ? [...parent.address, { name: node.call.name, key: instance.key }] : [];
    this.text = formatModule(this.address);
  }

  ancestor(depth: number): ModuleInstance {
    return this.parent && this.address.length > depth ? this.parent.ancestor(depth) : this;
  }

  target(reference: Reference): ConfigNode | undefined {
    return remember(this.#targets, reference, () => this.world.context.graph.target(this.node, reference));
  }

  /** Never rejects for a user's mistake. */
  cell(node: ConfigNode): Promise<Settled> {
    return remember(this.#cells, node, () => {
      const cell: Cell = { promise: this.#settle(node).then((settled) => (cell.settled = settled)) };
      return cell;
    }).promise;
  }

  /** The value of a cell that has been waited for. */
  settledValue(node: ConfigNode): Value {
    return this.#cells.get(node)?.settled?.value ?? unknownValue();
  }

  /** Waits for all that the references name, so that evaluating them needs no waiting. */
  prepare(references: readonly Reference[]): Promise<Faults> {
    return remember(this.#prepared, references, async () => {
      const cells = references.flatMap((reference) => {
        const node = this.target(reference);
        return node ? this.cell(node) : [];
      });
      return (await Promise.all(cells)).reduce((all, { faults }) => mergeFaults(all, faults), NO_FAULTS);
    });
  }

  evaluate(expression: Expression, bindings: Bindings = SINGLE): Promise<Settled> {
    const salvage = this.world.tolerant
      ? (scope: Scope): Value => evaluateInParts(expression, scope, new Diagnostics())
      : undefined;
    return this.#run(referencesIn(expression), bindings, (scope, found) => evaluate(expression, scope, found), salvage);
  }

  decode(body: Body, schema: BlockSchema, bindings: Bindings = SINGLE): Promise<Settled> {
    return this.#run(referencesInBody(body), bindings, (scope, found) => decodeBody(body, schema, scope, found));
  }

  /** Like `evaluate`, but it throws the faults. */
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
    return remember(this.#expansions, repetition, async () => {
      const instances = repetition ? await this.#expand(repetition) : [SINGLE];
      return new Map(instances.map((instance) => [instance.key, instance]));
    });
  }

  async #expand(repetition: Repetition): Promise<readonly Instance[]> {
    const { value, faults } = await this.evaluate(repetition.expression);
    // A fault in one value of a map leaves its keys known.
    if (!this.world.tolerant || value.kind === "unknown") throwFaults(faults);
    if (this.world.abstract && !isWhollyKnown(value)) return [anyInstance(repetition)];
    try {
      const instances = instancesOf(repetition, value);
      return this.world.abstract ? [anyInstance(repetition)] : instances;
    } catch (error) {
      const values = this.valuesIn(repetition.expression);
      throw new DiagnosticError(faultsOf(error).map((fault) => ({ ...fault, values })));
    }
  }

  children(call: ModuleCall): Promise<Children> {
    return remember(this.#children, call, async () => {
      const node = this.node.children.get(call.name);
      if (!node) return fail("Module not available", `The module "${call.name}" could not be loaded.`, call.range);
      const instances = await this.#callInstances(call);
      this.world.context.countModules(instances.length, call);
      return new Map(instances.map((instance) => [instance.key, new ModuleInstance(this.world, node, this, instance)]));
    });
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
    const recorded = [...(this.world.recordedKeys?.(this, call) ?? [])];
    try {
      this.#refuseLoop(this.world.context.graph.node(this.node, callName(call.name)));
      const byKey = await this.instancesByKey(call.repetition);
      // Instances that hold no object leave no trace in state, so the configuration counts where it covers state.
      if (recorded.every((key) => byKey.has(key))) return [...byKey.values()];
      return recorded.map((key) => byKey.get(key) ?? instanceForKey(key));
    } catch (error) {
      if (recorded.length === 0) throw error;
      ignoreFaults(error);
      return recorded.map(instanceForKey);
    }
  }

  #refuseLoop(node: ConfigNode): void {
    const loop = this.world.loopAt?.(node);
    if (loop) throwFaults([loop]);
  }

  /** After an error, `salvage` gives the parts of the value that do not depend on it. */
  async #run(
    references: readonly Reference[],
    bindings: Bindings,
    compute: (scope: Scope, diagnostics: Diagnostics) => Value,
    salvage?: (scope: Scope) => Value,
  ): Promise<Settled> {
    const { own } = bindings;
    const needed = await this.prepare(own ? references.filter((one) => this.target(one) !== own.node) : references);
    if (needed.length > 0 && !this.world.tolerant) return { value: unknownValue(), faults: needed };
    let replay: Replay | undefined;
    for (;;) {
      const scope = new ModuleScope(this, bindings, replay?.round(this.world.functions));
      const found = new Diagnostics();
      const value = compute(scope, found);
      if (scope.pending.length > 0) {
        await Promise.all(scope.pending);
        replay ??= new Replay();
        continue;
      }
      for (const diagnostic of found.all) if (!isError(diagnostic)) this.world.context.warn(diagnostic);
      if (found.hasErrors) {
        const errors = found.all.filter(isError).map((error) => ({ ...error, values: this.#redacted(error.values) }));
        const rest = salvage?.(scope);
        return { value: rest && !isWhollyKnown(rest) ? rest : unknownValue(), faults: mergeFaults(needed, errors) };
      }
      return { value, faults: needed.length === 0 || isWhollyKnown(value) ? NO_FAULTS : needed };
    }
  }

  /** A value may repeat a secret without carrying its mark. */
  #redacted(values: Diagnostic["values"]): Diagnostic["values"] {
    return values?.map((one) => ({ ...one, statement: this.world.context.secrets.text(one.statement) }));
  }

  async #settle(node: ConfigNode): Promise<Settled> {
    // Each cell starts on an empty stack, so a chain of any length cannot overflow it.
    await Promise.resolve();
    try {
      this.#refuseLoop(node);
      if (node.module !== this.node && node.module.call) return await this.#callValue(node.module.call, node);
      if (node.kind === "variable") return await variableValue(this, node, node.variable);
      if (node.kind === "local") return await this.evaluate(node.local.value);
      if (node.kind === "output") return await outputValue(this, node, node.output);
      if (node.kind === "resource") return await this.world.resource(this, node.resource);
      if (node.kind === "module") return await this.#callValue(node.call);
    } catch (error) {
      return { value: unknownValue(), faults: faultsOf(error) };
    }
    throw new Error(`${node.address} has no value`);
  }

  async #callValue(call: ModuleCall, only?: ConfigNode): Promise<Settled> {
    let faults = NO_FAULTS;
    const instanceValue = async ([key, child]: [InstanceKey, ModuleInstance]): Promise<[InstanceKey, Value]> => {
      const nodes = only ? [only] : [...this.world.context.graph.nodesIn(child.node).values()];
      const outputs = nodes.filter((node) => node.kind === "output");
      for (const settled of await Promise.all(outputs.map((node) => child.cell(node)))) {
        faults = mergeFaults(faults, settled.faults);
      }
      return [key, objectValue(outputs.map((node) => [node.output.name, child.settledValue(node)]))];
    };
    const values = new Map(await Promise.all([...(await this.children(call))].map(instanceValue)));
    return {
      value: this.world.abstract && call.repetition ? unknownValue() : collect(call.repetition, values),
      faults,
    };
  }
}

export function valueOf({ value, faults }: Settled): Value {
  throwFaults(faults);
  return value;
}

// The configuration over the values that apply has produced so far.
import {
  formatConfigResource,
  formatResource,
  formatResourceName,
  objectKey,
  within,
  type InstanceAddress,
  type InstanceKey,
} from "../addresses/instance.js";
import { problem } from "../base/diagnostic.js";
import { NO_ERRORS, settleAll } from "../base/errors.js";
import { getOrCreate, memoised } from "../base/maps.js";
import { freshRecord } from "../clients/records.js";
import type { Resource } from "../config/model.js";
import type { CheckLog } from "../evaluate/check-log.js";
import { collect } from "../evaluate/instances/expansion.js";
import {
  checkPostconditions,
  checkPreconditions,
  decodeResource,
  resourceInstance,
  type ResourceInstance,
} from "../evaluate/instances/resource-instance.js";
import { valueOf, type ModuleInstance } from "../evaluate/module-instance.js";
import { providerMeta } from "../evaluate/provider-settings.js";
import type { EvalContext, Evaluated, ResourceValues } from "../evaluate/resource-values.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { Plan } from "../plan/plan.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import type { ApplyState } from "./apply-state.js";

const NONE: ReadonlyMap<InstanceKey, Value> = new Map();

/** What each resource instance is at this point of an apply. */
export class AppliedValues {
  readonly #values = new Map<string, Map<InstanceKey, Value>>();
  /** By resource, how many instances still wait for their step. */
  readonly #pending = new Map<string, number>();

  constructor({ priorState, priorValues, changes, kept }: Plan) {
    // The plan was made as if these were deleted, and the configuration must see what it saw then.
    const keptKeys = new Set(kept.map(({ key }) => key));
    for (const [key, { address, deposed }] of priorState.objects) {
      const value = priorValues.get(key);
      if (value && !deposed && !keptKeys.has(key)) this.#instances(address).set(address.key, value);
    }
    for (const { address, deposed, action, after } of changes) {
      if (deposed || action === "no-op") continue;
      if (action === "delete" || action === "forget") {
        this.#instances(address).delete(address.key);
        continue;
      }
      this.#instances(address).set(address.key, after);
      this.#count(address, 1);
    }
  }

  settle(address: InstanceAddress, value: Value): void {
    this.#instances(address).set(address.key, value);
    this.#count(address, -1);
  }

  /** Undefined while a step for one of them is unfinished. */
  instancesOf(resource: string): ReadonlyMap<InstanceKey, Value> | undefined {
    return this.#pending.get(resource) ? undefined : (this.#values.get(resource) ?? NONE);
  }

  #instances(address: InstanceAddress): Map<InstanceKey, Value> {
    return getOrCreate(this.#values, formatResource(address), () => new Map<InstanceKey, Value>());
  }

  #count(address: InstanceAddress, by: number): void {
    const resource = formatResource(address);
    this.#pending.set(resource, (this.#pending.get(resource) ?? 0) + by);
  }
}

/** The error of whatever refers to a resource whose step failed or never ran. That step says why. */
export const UNFINISHED = problem(
  "value-not-available",
  "Value not available",
  "It comes from a resource that was not applied.",
);

const changedResources = memoised(
  ({ changes }: Plan) =>
    new Set(changes.flatMap(({ action, address }) => (action === "no-op" ? [] : formatConfigResource(address)))),
);

/** Whether a data source or an ephemeral resource waits for something that this run changes. */
function followsChange(applying: ApplyState, address: InstanceAddress): boolean {
  if (address.mode === "data") return applying.changeOf(objectKey(address))?.action === "read";
  const { context, plan } = applying;
  const changed = changedResources(plan);
  const declared = context.graph.declarationOf(address);
  return declared !== undefined && context.graph.needs.of(declared.node).some(({ resource }) => changed.has(resource));
}

/** Reads a data source or opens an ephemeral resource, with the values that apply has produced. */
export async function lookUp(
  applying: ApplyState,
  at: ResourceInstance,
  occasion: "step" | "reference",
): Promise<Value> {
  const isStep = occasion === "step";
  const { module, resource, address } = at;
  await checkPreconditions(at);
  const { provider, schema, config } = await decodeResource(at);
  if (!isWhollyKnown(config)) return valueOf({ value: config, errors: [UNFINISHED] });
  const client = await applying.after(provider);
  const meta = await providerMeta(module, provider.source);
  const asked = { address, resource, schema, client, config, meta };
  const value = await applying.clients.pool.data.value({
    ...asked,
    isStep,
    followsChange: followsChange(applying, address),
  });
  const isKept = isStep || resource.check !== undefined || applying.session.state.objects.has(objectKey(address));
  if (resource.mode === "data" && isKept && module.resources.checks) {
    applying.session.record({ put: [freshRecord(address, provider, schema, { value })] });
  }
  await checkPostconditions(at, value);
  return value;
}

export class AppliedResources implements ResourceValues {
  readonly salvages = false;
  readonly conditionsOnlyWarn: boolean;
  readonly context: EvalContext;
  readonly functions: FunctionContext;

  /** Without `checks` this is for provider settings, where data sources are read afresh for their credentials. */
  constructor(
    private readonly applying: ApplyState,
    readonly checks?: CheckLog,
  ) {
    this.conditionsOnlyWarn = applying.plan.mode === "refresh-only";
    this.context = applying.context;
    this.functions = { ...applying.context.functions, phase: "apply" };
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const { repetition, mode } = resource;
    const values = this.applying.applied.instancesOf(within(module.text, formatResourceName(resource)));
    if (!values) return { value: unknownValue(), errors: [UNFINISHED] };
    const isFresh = mode === "ephemeral" || (mode === "data" && (!this.checks || resource.check !== undefined));
    if (!isFresh) return { value: collect(repetition, values), errors: NO_ERRORS };
    const instances = (await module.expand(repetition)).map((instance) => resourceInstance(module, resource, instance));
    const fresh = await settleAll(
      instances.map(async (at) => [at.instance.key, await lookUp(this.applying, at, "reference")] as const),
    );
    return { value: collect(repetition, new Map(fresh)), errors: NO_ERRORS };
  }
}

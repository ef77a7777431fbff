// The configuration over the values that apply has produced so far.
import {
  formatConfigResource,
  formatResourceName,
  objectKey,
  within,
  type InstanceAddress,
} from "../addresses/instance.js";
import type { Resource } from "../config/model.js";
import { problem } from "../diagnostics/diagnostic.js";
import type { FunctionContext } from "../lang/functions/function.js";
import { providerMeta } from "../plan/access/meta.js";
import { providerFor } from "../plan/access/settings.js";
import type { RunContext } from "../plan/context.js";
import type { CheckLog } from "../plan/evaluation/check-log.js";
import { collect } from "../plan/evaluation/expansion.js";
import { valueOf, type ModuleInstance } from "../plan/evaluation/module-instance.js";
import type { Settled, World } from "../plan/evaluation/world.js";
import { everyOne, NO_FAULTS } from "../plan/faults.js";
import { dataRecord } from "../plan/plan-lookup.js";
import type { Plan } from "../plan/plan.js";
import { remember } from "../plan/remember.js";
import { checkPostconditions, checkPreconditions, placeOf, type Place } from "../plan/resource-conditions.js";
import { declarationOf } from "../plan/state-index.js";
import { resourceSchema } from "../plan/stored-values.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import type { Site } from "./site.js";

/** The fault of whatever refers to a resource whose step failed or never ran. That step says why. */
export const UNFINISHED = problem("Value not available", "It comes from a resource that was not applied.");

const changedByPlan = new WeakMap<Plan, ReadonlySet<string>>();

function changedResources({ changes }: Plan): ReadonlySet<string> {
  return new Set(changes.flatMap(({ action, address }) => (action === "no-op" ? [] : formatConfigResource(address))));
}

/** Whether a data source or an ephemeral resource waits for something that this run changes. */
function followsChange(site: Site, address: InstanceAddress): boolean {
  if (address.mode === "data") return site.changeOf(objectKey(address))?.action === "read";
  const { context, plan } = site;
  const changed = remember(changedByPlan, plan, () => changedResources(plan));
  const declared = declarationOf(context, address);
  return declared !== undefined && context.needs.of(declared.node).some(({ resource }) => changed.has(resource));
}

/** Reads a data source or opens an ephemeral resource, with the values that apply has produced. */
export async function lookUp(site: Site, place: Place, occasion: "step" | "reference"): Promise<Value> {
  const isStep = occasion === "step";
  const { module, resource, instance, address } = place;
  await checkPreconditions(place);
  const provider = await providerFor(module, resource, instance);
  const schema = await resourceSchema(site.context, provider.source, resource);
  const config = valueOf(await module.decode(resource.body, schema.block, instance));
  if (!isWhollyKnown(config)) return valueOf({ value: config, faults: [UNFINISHED] });
  const connection = await site.after(provider);
  const meta = await providerMeta(module, provider.source);
  const asked = { address, resource, schema, connection, config, meta };
  const value = await site.lookups.value({ ...asked, isStep, followsChange: followsChange(site, address) });
  const isKept = isStep || resource.check !== undefined || site.session.state.objects.has(objectKey(address));
  if (resource.mode === "data" && isKept && module.world.checks) {
    site.session.record({ put: [dataRecord(address, provider, schema, value)] });
  }
  await checkPostconditions(place, value);
  return value;
}

export class AppliedWorld implements World {
  readonly tolerant = false;
  readonly lenient: boolean;
  readonly context: RunContext;
  readonly functions: FunctionContext;

  /** Without `checks` this is the world of provider settings, where data sources are read afresh for their credentials. */
  constructor(
    private readonly site: Site,
    readonly checks?: CheckLog,
  ) {
    this.lenient = site.plan.mode === "refresh-only";
    this.context = site.context;
    this.functions = site.context.functions("apply");
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Settled> {
    const { repetition, mode } = resource;
    const values = this.site.ledger.instancesOf(within(module.text, formatResourceName(resource)));
    if (!values) return { value: unknownValue(), faults: [UNFINISHED] };
    const isFresh = mode === "ephemeral" || (mode === "data" && (!this.checks || resource.check !== undefined));
    if (!isFresh) return { value: collect(repetition, values), faults: NO_FAULTS };
    const places = (await module.expand(repetition)).map((instance) => placeOf(module, resource, instance));
    const fresh = await everyOne(
      places.map(async (place) => [place.instance.key, await lookUp(this.site, place, "reference")] as const),
    );
    return { value: collect(repetition, new Map(fresh)), faults: NO_FAULTS };
  }
}

// Which objects a provider's endpoint comes from. Each candidate is hidden in turn, and the settings are evaluated
// again: if the endpoint turns unknown, it came from that object. References alone would not tell, since a whole
// module passed as a variable refers to the credentials and the tunnel as well.
import type { ProviderAddress } from "../addresses/provider.js";
import type { Resource } from "../config/model.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { isWhollyKnown, walk } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import { endpointsIn, evaluateSettings, providerDeclaration } from "./access/settings.js";
import { instanceForKey, type Instance } from "./evaluation/expansion.js";
import { ModuleInstance } from "./evaluation/module-instance.js";
import { faultsOf } from "./faults.js";
import { PriorWorld, type PriorParts } from "./prior-world.js";

/** `https://api.example.com:443/v1` gives `api.example.com:443`. */
function hostOf(endpoint: string): string {
  return endpoint.replace(/^[a-z][\w+.-]*:\/\/([^/]*).*$/is, "$1");
}

function mentions(value: Value, hosts: readonly string[]): boolean {
  let found = false;
  walk(value, (part) => {
    if (part.kind === "string" && hosts.some((host) => part.value.includes(host))) found = true;
  });
  return found;
}

class ProbeWorld extends PriorWorld {
  /** The objects whose values the settings asked for. */
  readonly touched = new Set<StoredObject>();
  /** Objects that were given the endpoint, such as a tunnel or a DNS name, and so did not make it. */
  readonly relays = new Set<StoredObject>();

  /** `passesLookups`: whether the hidden object still counts on the far side of a data source. */
  constructor(
    parts: PriorParts,
    private readonly hosts: readonly string[],
    private readonly real: ModuleInstance,
    private readonly hidden?: Readonly<{
      object: StoredObject;
      relays: ReadonlySet<StoredObject>;
      passesLookups: boolean;
    }>,
  ) {
    super(parts);
  }

  protected override async objectValue(object: StoredObject, module: ModuleInstance, block: Resource): Promise<Value> {
    this.touched.add(object);
    if (object === this.hidden?.object) return unknownValue();
    const value = await super.objectValue(object, module, block);
    const instance = instanceForKey(object.address.key);
    const isRelay = this.hidden ? this.hidden.relays.has(object) : await this.#isRelay(value, module, block, instance);
    if (!isRelay) return value;
    this.relays.add(object);
    return (await this.#isHidden(module, block, instance)) ? unknownValue() : value;
  }

  protected override async lookUp(module: ModuleInstance, resource: Resource, instance: Instance): Promise<Value> {
    if ((await this.#isHidden(module, resource, instance)) && this.hidden?.passesLookups) return unknownValue();
    const real = await this.real.descend(module.address);
    return real ? super.lookUp(real, resource, instance) : unknownValue();
  }

  async #isRelay(value: Value, module: ModuleInstance, resource: Resource, instance: Instance): Promise<boolean> {
    if (!mentions(value, this.hosts) || this.context.cycles.loops.length > 0) return false;
    const real = await this.real.descend(module.address);
    return real !== undefined && mentions((await this.configOf(real, resource, instance)).value, this.hosts);
  }

  /** Whether hiding the object makes a block's arguments unknown. */
  async #isHidden(module: ModuleInstance, resource: Resource, instance: Instance): Promise<boolean> {
    const { value } = await this.configOf(module, resource, instance);
    const real = await this.real.descend(module.address);
    if (!real || isWhollyKnown(value)) return false;
    return isWhollyKnown((await this.configOf(real, resource, instance)).value);
  }
}

/** The keys of the objects that the provider's prior endpoint comes from; none when that cannot be told. */
export async function endpointSources(parts: PriorParts, address: ProviderAddress): Promise<string[]> {
  const { context, access } = parts;
  const declared = providerDeclaration(context, address);
  if (!declared || context.needs.of(declared.node).length === 0) return [];
  const real = access.prior.root();
  const endpointsOver = async (world: PriorWorld): Promise<Value[]> =>
    endpointsIn(address, (await evaluateSettings(new ModuleInstance(world), address)).value);
  try {
    const endpoints = endpointsIn(address, (await access.priorSettings(address)).value);
    const hosts = endpoints.flatMap((endpoint) => (endpoint.kind === "string" ? hostOf(endpoint.value) : []));
    if (hosts.length === 0 || hosts.length < endpoints.length) return [];

    const survey = new ProbeWorld(parts, hosts, real);
    await endpointsOver(survey);
    const sources: string[] = [];
    for (const object of survey.touched) {
      if (survey.relays.has(object)) continue;
      // A data source may look the endpoint up by a name from anywhere; the source must itself hold the endpoint.
      const passesLookups = mentions(await parts.valueOf(object), hosts);
      const probe = new ProbeWorld(parts, hosts, real, { object, relays: survey.relays, passesLookups });
      if (!(await endpointsOver(probe)).every(isWhollyKnown)) sources.push(keyOf(object));
    }
    return sources;
  } catch (error) {
    faultsOf(error);
    return [];
  }
}

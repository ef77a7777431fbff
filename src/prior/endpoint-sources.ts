// Which objects a provider's endpoint comes from. Candidates are hidden, and the settings are evaluated
// again: if the endpoint turns unknown, it came from one of them. References alone would not tell, since a whole
// module passed as a variable refers to the credentials and the tunnel as well.
import { formatInstance } from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import { ignoreErrors } from "../base/errors.js";
import type { Resource } from "../config/model.js";
import { instanceForKey } from "../evaluate/instances/expansion.js";
import { resourceInstance, type ResourceInstance } from "../evaluate/instances/resource-instance.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import { endpointsIn, evaluateSettings } from "../evaluate/provider-settings.js";
import type { StoredObject } from "../state/state.js";
import { isWhollyKnown, walk } from "../values/inspect.js";
import { unknownValue, type Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";
import { PriorValues } from "./values.js";

/** `https://api.example.com:443/v1` gives `api.example.com:443`. */
export function hostOf(endpoint: string): string {
  return endpoint.replace(/^[a-z][\w+.-]*:\/\/([^/]*).*$/is, "$1");
}

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[?::1\]?)(?::\d+)?$/i;
const URL_START = /^https?:\/\//i;
const TUNNEL = /tunnel|proxy|bastion|forward|relay/i;

function isLocal(hosts: readonly string[]): boolean {
  return hosts.every((host) => LOOPBACK.test(host));
}

function textsIn(value: Value, wanted: (text: string) => boolean): string[] {
  const found: string[] = [];
  walk(value, (part) => {
    if (part.kind === "string" && wanted(part.value)) found.push(part.value);
  });
  return found;
}

/** `db1` is in `https://db1:5432`, and not in `db10`, `old-db1` or `db1.example.com`. */
function hasWhole(text: string, name: string): boolean {
  for (let at = name ? text.indexOf(name) : -1; at >= 0; at = text.indexOf(name, at + 1)) {
    const end = at + name.length;
    if (!/[\w.-]/.test(text.charAt(at - 1)) && !/^\.?[\w-]/.test(text.slice(end, end + 2))) return true;
  }
  return false;
}

export function mentions(value: Value, hosts: readonly string[]): boolean {
  return textsIn(value, (text) => hosts.some((host) => hasWhole(text, host))).length > 0;
}

/** The arguments that a block passes on as the endpoint: the endpoint itself, or the far end of one on this machine. */
function passedOn(config: Value, hosts: readonly string[]): string[] {
  return textsIn(
    config,
    (text) => hosts.some((host) => hasWhole(text, host)) || (isLocal(hosts) && URL_START.test(text)),
  );
}

/** The near end of a tunnel looks just like a cluster that runs on this machine, so here the name has to tell. */
function isNamedTunnel({ address }: StoredObject, hosts: readonly string[]): boolean {
  return isLocal(hosts) && TUNNEL.test(formatInstance(address));
}

type Hidden = Readonly<{
  objects: ReadonlySet<StoredObject>;
  /** As the survey found them. */
  relays: ReadonlySet<StoredObject>;
  /** Whether the objects still count on the far side of a data source. */
  passesLookups: boolean;
}>;

class MaskedValues extends PriorValues {
  /** The objects whose values the settings asked for. */
  readonly touched = new Set<StoredObject>();
  /** Objects that were given the endpoint, such as a tunnel or a DNS name, and so did not make it. */
  readonly relays = new Set<StoredObject>();
  /** A relay holds the endpoint, so once one has lost it, so has a data source that looks the relay up. */
  #hasLostRelay = false;

  /** With nothing hidden, it only surveys which objects the settings use. */
  constructor(
    clients: ProviderClients,
    private readonly hosts: readonly string[],
    private readonly real: ModuleInstance,
    private readonly hidden?: Hidden,
  ) {
    super(clients);
  }

  protected override async objectValue(object: StoredObject, module: ModuleInstance, block: Resource): Promise<Value> {
    this.touched.add(object);
    if (this.hidden?.objects.has(object)) return unknownValue();
    const value = await super.objectValue(object, module, block);
    const place = resourceInstance(module, block, instanceForKey(object.address.key));
    const isRelay = this.hidden
      ? this.hidden.relays.has(object)
      : (mentions(value, this.hosts) || isLocal(this.hosts)) && (await this.#isRelay(place));
    if (!isRelay) return value;
    this.relays.add(object);
    if (!(await this.#losesEndpoint(place))) return value;
    this.#hasLostRelay ||= mentions(value, this.hosts);
    return unknownValue();
  }

  protected override async lookUp(place: ResourceInstance): Promise<Value> {
    const real = await this.real.descend(place.module.address);
    if (!real) return unknownValue();
    const isLost = (await this.#isRelay(place))
      ? await this.#losesEndpoint(place)
      : !isWhollyKnown((await this.configOf(place)).value) && (this.hidden?.passesLookups || this.#hasLostRelay);
    return isLost ? unknownValue() : super.lookUp({ ...place, module: real });
  }

  async #isRelay(place: ResourceInstance): Promise<boolean> {
    const real = this.context.graph.cycles.loops.length > 0 ? undefined : await this.real.descend(place.module.address);
    return real !== undefined && (await this.#passedOn({ ...place, module: real })).length > 0;
  }

  /** Whether hiding the object takes away what a relay passes on. Its other arguments, such as a key, do not count. */
  async #losesEndpoint(place: ResourceInstance): Promise<boolean> {
    return (await this.#passedOn(place)).length === 0;
  }

  async #passedOn(place: ResourceInstance): Promise<string[]> {
    return passedOn((await this.configOf(place)).value, this.hosts);
  }
}

/** The candidates that each matter. Halving keeps that quick where the settings use a resource with many instances. */
async function thoseThatMatter<T>(candidates: T[], anyMatters: (some: T[]) => Promise<boolean>): Promise<T[]> {
  if (candidates.length === 0 || !(await anyMatters(candidates))) return [];
  if (candidates.length === 1) return candidates;
  const half = candidates.length >> 1;
  const first = await thoseThatMatter(candidates.slice(0, half), anyMatters);
  return [...first, ...(await thoseThatMatter(candidates.slice(half), anyMatters))];
}

/** The objects that the provider's prior endpoint comes from; none when that cannot be told. */
export async function endpointSources(clients: ProviderClients, address: ProviderAddress): Promise<StoredObject[]> {
  const { context, records } = clients;
  const declared = context.graph.providerDeclaration(address);
  if (!declared || context.graph.needs.of(declared.node).length === 0) return [];
  const real = clients.root;
  const endpointsOver = async (values: PriorValues): Promise<Value[]> =>
    endpointsIn(address, (await evaluateSettings(new ModuleInstance(values), address)).value);
  try {
    const endpoints = endpointsIn(address, (await clients.priorSettings(address)).value);
    const hosts = endpoints.flatMap((endpoint) => (endpoint.kind === "string" ? hostOf(endpoint.value) : []));
    if (hosts.length === 0 || hosts.length < endpoints.length) return [];

    const survey = new MaskedValues(clients, hosts, real);
    await endpointsOver(survey);
    const { relays, touched } = survey;
    const holders: StoredObject[] = [];
    const others: StoredObject[] = [];
    for (const object of touched) {
      if (relays.has(object) || isNamedTunnel(object, hosts)) continue;
      (mentions(await records.valueOf(object), hosts) ? holders : others).push(object);
    }
    const sourcesAmong = (candidates: StoredObject[], terms: Pick<Hidden, "passesLookups">): Promise<StoredObject[]> =>
      thoseThatMatter(candidates, async (some) => {
        const probe = new MaskedValues(clients, hosts, real, { ...terms, objects: new Set(some), relays });
        return !(await endpointsOver(probe)).every(isWhollyKnown);
      });
    // A data source may look the endpoint up by a name from anywhere; the source must itself hold the endpoint.
    return [
      ...(await sourcesAmong(holders, { passesLookups: true })),
      ...(await sourcesAmong(others, { passesLookups: false })),
    ];
  } catch (error) {
    ignoreErrors(error);
    return [];
  }
}

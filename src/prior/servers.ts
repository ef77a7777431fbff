// Which objects are the server that a provider acts on. An address is not the server: replacing an elastic IP, or
// deleting a port number, takes nothing along.
import type { ProviderAddress } from "../addresses/provider.js";
import { ignoreErrors } from "../base/errors.js";
import { fileText, pathOn, settingTexts } from "../clients/scope/settings.js";
import { connectionFileOf, isServerType, livesOnlyInState, writtenFile } from "../clouds/rules/knowledge.js";
import { namesAuthority } from "../clouds/rules/settings.js";
import type { Resource } from "../config/model.js";
import { instanceForKey } from "../evaluate/instances/expansion.js";
import { resourceInstance } from "../evaluate/instances/resource-instance.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import { endpointsIn, evaluateSettings } from "../evaluate/provider-settings.js";
import { destroyProvisioners } from "../references/removals.js";
import { keyOf, type StoredObject } from "../state/state.js";
import type { Value } from "../values/value.js";
import type { ProviderClients } from "./clients.js";
import { endpointSources, hostOf, mentions } from "./endpoint-sources.js";
import { PriorValues } from "./values.js";

/** Notes the objects that an evaluation uses, and those that the files among them are written from. */
class UsedValues extends PriorValues {
  readonly used = new Map<StoredObject, Value>();

  protected override async objectValue(object: StoredObject, module: ModuleInstance, block: Resource): Promise<Value> {
    const value = await super.objectValue(object, module, block);
    this.used.set(object, value);
    const isFile = writtenFile(object.address.type, value) && this.context.graph.cycles.loops.length === 0;
    if (isFile)
      await this.configOf(resourceInstance(module, block, instanceForKey(object.address.key))).catch(ignoreErrors);
    return value;
  }
}

/** A certificate is kept as it is, or in base64. */
function spellings(certificate: string): string[] {
  const pem = certificate.includes("-----") ? certificate : Buffer.from(certificate, "base64").toString();
  return pem.includes("BEGIN CERTIFICATE") ? [pem.trim(), Buffer.from(pem).toString("base64")] : [];
}

/**
 * A type that the tables list is a server. So is an object that stands for one that scripts make and delete: it has a
 * destroy-time provisioner, and it holds the certificate that the server is known by.
 */
async function isServer(
  { context, records }: ProviderClients,
  object: StoredObject,
  certificates: readonly string[],
): Promise<boolean> {
  const { address, provider } = object;
  if (isServerType(provider.source, address.type)) return true;
  const isScripted =
    livesOnlyInState(provider.source) && destroyProvisioners(context.graph, address).provisioners.length > 0;
  return isScripted && mentions(await records.valueOf(object), certificates.flatMap(spellings));
}

async function serversAmong(
  clients: ProviderClients,
  objects: readonly StoredObject[],
  certificates: readonly string[],
): Promise<StoredObject[]> {
  const verdicts = await Promise.all(objects.map((object) => isServer(clients, object, certificates)));
  return objects.filter((_, at) => verdicts[at]);
}

/** For a provider that is given only the path of a file which the stack writes, or which the server's resource does. */
async function serversBehindFile(
  clients: ProviderClients,
  address: ProviderAddress,
  settings: Value,
): Promise<StoredObject[]> {
  const machine = clients.context.functions;
  const file = connectionFileOf(address.source);
  const paths = file?.paths(settings, {}) ?? [];
  if (!file || paths.length === 0) return [];
  const values = new UsedValues(clients);
  await evaluateSettings(new ModuleInstance(values), address);
  const used = [...values.used];
  const written = used.flatMap(([object, value]) => writtenFile(object.address.type, value) ?? []);
  const texts = paths.flatMap((path) =>
    written.flatMap((one) => (pathOn(machine, one.path) === pathOn(machine, path) ? (one.content ?? []) : [])),
  );
  const connection = texts.length > 0 ? file.read(texts, settings, machine.env) : undefined;
  const certificates = connection?.authority ? [connection.authority] : [];
  const signs = connection ? [hostOf(connection.endpoint), ...certificates.flatMap(spellings)] : paths;
  const holders = used.flatMap(([object, value]) => (mentions(value, signs) ? object : []));
  return serversAmong(clients, holders, certificates);
}

async function findServers(clients: ProviderClients, address: ProviderAddress): Promise<StoredObject[]> {
  const { value: settings } = await clients.priorSettings(address);
  if (endpointsIn(address, settings).length === 0) return serversBehindFile(clients, address, settings);
  const schema = (await clients.context.schemas.provider(address.source)).settings;
  const certificates = [...settingTexts(settings, schema)].flatMap(([name, texts]) =>
    namesAuthority(name) ? texts.map(({ text }) => fileText(clients.context.functions, text) ?? text) : [],
  );
  return serversAmong(clients, await endpointSources(clients, address), certificates);
}

/** The keys of the objects that take all of the provider's objects along when they go; none unless that is known. */
export async function serversOf(clients: ProviderClients, address: ProviderAddress): Promise<string[]> {
  const declared = clients.context.graph.providerDeclaration(address);
  if (!declared || clients.context.graph.needs.of(declared.node).length === 0) return [];
  return (await findServers(clients, address).catch(ignoreErrors))?.map(keyOf) ?? [];
}

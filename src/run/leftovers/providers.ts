// The providers that a search goes through.
import { BUILT_IN_PROVIDER, formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { ignoreErrors, settleAll } from "../../base/errors.js";
import { distinctBy } from "../../base/maps.js";
import { livesOnlyInState } from "../../clouds/rules/knowledge.js";
import type { ModuleNode, ProviderBlock } from "../../config/model.js";
import { resolveProvider } from "../../config/provider-resolution.js";
import { sameProvider } from "../../config/sources/provider-source.js";
import { allModules } from "../../config/tree.js";
import type { EvalContext } from "../../evaluate/resource-values.js";
import type { ProviderClients } from "../../prior/clients.js";
import { serversOf } from "../../prior/servers.js";
import type { ProviderSchema } from "../../providers/provider.js";
import type { State } from "../../state/state.js";
import type { Engine } from "../run.js";
import { ensureProviders } from "../self-init.js";

async function instancesOf(
  clients: ProviderClients,
  node: ModuleNode,
  block: ProviderBlock,
): Promise<ProviderAddress[]> {
  const resolved = resolveProvider(node, block);
  if (!resolved) return [];
  const address = { module: resolved.node.path, source: resolved.source, alias: resolved.alias };
  if (!block.forEach) return [address];
  const [module] = await clients.root.instancesOf(node.path);
  const instances = (await module?.expand({ kind: "for_each", expression: block.forEach })) ?? [];
  return instances.map(({ key }) => ({ ...address, key }));
}

/**
 * Each provider block, and each provider that the stack uses without one. A provider that is only required counts
 * when no block sets it up, since its default sign-in could otherwise lead where the stack has never been.
 */
export async function configuredProviders(clients: ProviderClients): Promise<ProviderAddress[]> {
  const { root } = clients.context.config;
  const modules = allModules(root);
  const blocks = modules.flatMap((node) =>
    [...node.module.providers.values()].map((block) => instancesOf(clients, node, block)),
  );
  const used = modules.flatMap((node) =>
    [...node.module.resources.values()].flatMap(({ mode, provider }) => {
      const resolved = mode === "managed" ? resolveProvider(node, provider) : undefined;
      return resolved && !resolved.block ? { module: [], source: resolved.source } : [];
    }),
  );
  const known = [...(await settleAll(blocks)).flat(), ...used];
  const required = [...root.module.requiredProviders.values()].flatMap(({ source }) =>
    known.some((other) => sameProvider(other.source, source)) ? [] : { module: [], source },
  );
  return [...known, ...required].filter(({ source }) => !livesOnlyInState(source));
}

/** Installs what is missing, and spells each as it is installed. One that cannot be had fails when it is asked. */
export async function installed(
  { stack, pool }: Engine,
  providers: readonly ProviderAddress[],
): Promise<ProviderAddress[]> {
  const { catalog } = pool.context;
  const sources = providers.map(({ source }) => source);
  await ensureProviders(stack, catalog, sources).catch(ignoreErrors);
  const spelt = providers.map((provider) => ({ ...provider, source: catalog.canonical(provider.source) }));
  return distinctBy(spelt, formatProvider);
}

/** Whether the provider calls a service, as far as can be told. One that takes no settings works on this machine. */
export function callsService({ source }: ProviderAddress, schema: ProviderSchema | undefined): boolean {
  if (livesOnlyInState(source) || source === BUILT_IN_PROVIDER) return false;
  return !schema || schema.settings.attributes.size + schema.settings.blocks.size > 0;
}

/** Whether its server has left state, so that there is nothing to ask. */
export async function wentWithServer(
  clients: ProviderClients,
  provider: ProviderAddress,
  state: State,
): Promise<boolean> {
  const sources = (await serversOf(clients, provider).catch(ignoreErrors)) ?? [];
  return sources.length > 0 && sources.every((key) => !state.objects.has(key));
}

/** Whether a later command could not set the provider up, since its settings come from objects of the stack. */
export function needsTheStack({ graph }: EvalContext, provider: ProviderAddress): boolean {
  return graph.needs
    .ofProvider(provider)
    .some(({ node }) => node.kind === "resource" && node.resource.mode === "managed");
}

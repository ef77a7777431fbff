// What a plan needs before it can begin: the configuration, and its modules and providers.
import { shortSource, type ProviderSource } from "../addresses/provider.js";
import { DiagnosticError, isError } from "../base/diagnostic.js";
import { errorsOf, throwErrors } from "../base/errors.js";
import { deprecatedInputs, undeclaredInputs } from "../config/inputs.js";
import { resolveProvider } from "../config/provider-resolution.js";
import { allModules, requiredSources } from "../config/tree.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import { locateProvider, overrideWarnings, selectionProblems } from "../install/catalog.js";
import { refuseUnreadable } from "../plan/changes/destroy.js";
import type { ProviderCatalog } from "../providers/provider.js";
import { triggeredActions } from "../references/uses.js";
import type { State } from "../state/state.js";
import type { Request } from "./request.js";
import type { Engine } from "./run.js";
import { ensureModules, ensureProviders } from "./self-init.js";
import { openStack, type Stack } from "./stack.js";

/** A destroy fetches the modules that it lacks, and goes on past whatever it does not need. */
export async function loadNeeded(request: Request): Promise<Stack> {
  const opened = openStack(request);
  refuseUnreadable(opened.config);
  const stack = await ensureModules(opened);
  refuseUnreadable(stack.config);
  const { config, inputs } = stack;
  const ignored = [
    ...config.problems,
    ...inputs.problems,
    ...(config.exists ? undeclaredInputs(inputs, config.root.module) : []),
  ];
  for (const found of ignored.filter(isError)) {
    request.diagnostics.add({
      ...found,
      severity: "warning",
      summary: `${found.summary} (a destroy goes on past this)`,
    });
  }
  return stack;
}

/** Everything but a destroy needs the whole configuration, and all the providers that it names. */
export function requireSoundConfig(stack: Stack, catalog: ProviderCatalog): void {
  const { config, request } = stack;
  if (config.problems.some(isError)) throw new DiagnosticError(config.problems);
  request.diagnostics.addAll(overrideWarnings(stack));
  const missing = requiredSources(config).flatMap((source) => {
    try {
      if (!catalog.isInstalled(source)) locateProvider(stack, source);
      return [];
    } catch (error) {
      return errorsOf(error);
    }
  });
  throwErrors(missing);
  throwErrors(selectionProblems(config, catalog));
}

export function requireSoundInputs({ inputs, config, request }: Stack): void {
  const { module } = config.root;
  const found = [...inputs.problems, ...undeclaredInputs(inputs, module), ...deprecatedInputs(inputs, config.root)];
  request.diagnostics.addAll(found.filter((one) => !isError(one)));
  throwErrors(found.filter(isError));
}

/** Starts the providers that the plan will need, so that they are ready when state has been read. */
export function prepareWhole({ stack, pool }: Engine): void {
  requireSoundConfig(stack, pool.context.catalog);
  requireSoundInputs(stack);
  const sources = allModules(stack.config.root).flatMap((node) =>
    [...node.module.resources.values()].flatMap(({ provider }) => resolveProvider(node, provider)?.source ?? []),
  );
  for (const source of new Set(sources)) pool.warm(source);
}

/** The providers of the data sources and ephemeral resources that these providers' settings come from. */
function behindSettings({ graph }: EvalContext, sources: ReadonlySet<ProviderSource>): ProviderSource[] {
  const wanted = new Set([...sources].map(shortSource));
  const blocks = graph.all().filter((node) => {
    if (node.kind !== "provider") return false;
    const source = node.module.module.requiredProviders.get(node.block.name)?.source;
    return source !== undefined && wanted.has(shortSource(source));
  });
  return blocks
    .flatMap((block) => graph.needs.of(block))
    .flatMap(({ node }) => {
      if (node.kind !== "resource" || node.resource.mode === "managed") return [];
      return resolveProvider(node.module, node.resource.provider)?.source ?? [];
    });
}

function ofDestroyActions({ graph }: EvalContext): ProviderSource[] {
  return allModules(graph.root).flatMap((node) =>
    [...node.module.resources.values()]
      .flatMap((resource) => triggeredActions(node, resource))
      .flatMap(({ action, role }) => (role === "action" ? (resolveProvider(node, action.provider)?.source ?? []) : [])),
  );
}

/** Installs what a destroy needs and lacks: the providers in state, and those behind their settings. */
export async function prepareNeeded({ stack, context, pool }: Engine, state: State): Promise<void> {
  const sources = new Set<ProviderSource>();
  for (const { address, provider } of state.objects.values()) {
    if (address.mode === "managed") sources.add(provider.source);
  }
  const actors = ofDestroyActions(context);
  // One that is not found here is reported only if its data source turns out to be needed.
  const { catalog } = pool.context;
  await ensureProviders(stack, catalog, [
    ...sources,
    ...actors,
    ...behindSettings(context, new Set([...sources, ...actors])),
  ]).catch(() => ensureProviders(stack, catalog, sources));
  for (const source of sources) pool.warm(source);
}

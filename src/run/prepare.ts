// What a plan needs before it can begin: the configuration, and its modules and providers.
import { shortSource, type ProviderSource } from "../addresses/provider.js";
import { fail, isError, type Diagnostics } from "../base/diagnostic.js";
import { startOptions } from "../clients/client.js";
import { undeclaredInputs } from "../config/inputs.js";
import { resolveProvider } from "../config/provider-resolution.js";
import { allModules } from "../config/tree.js";
import type { RunContext } from "../evaluate/context.js";
import { refuseUnreadable } from "../plan/changes/destroy.js";
import type { State } from "../state/state.js";
import type { RunOptions } from "./options.js";
import { requireSoundConfig, requireSoundInputs } from "./run.js";
import { ensureModules, ensureProviders } from "./self-init.js";
import { openStack, type Stack } from "./stack.js";

/** A destroy fetches the modules that it lacks, and goes on past whatever it does not need. */
export async function loadForPlan(options: RunOptions, diagnostics: Diagnostics): Promise<Stack> {
  const opened = openStack(options);
  if (options.mode !== "destroy") {
    if (opened.config.exists || options.mode === "refresh-only") return opened;
    return fail(
      "no-configuration",
      "No configuration files",
      "There is no .tf file here. To delete all that state holds, run `rewild destroy`.",
    );
  }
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
    diagnostics.add({ ...found, severity: "warning", summary: `${found.summary} (a destroy goes on past this)` });
  }
  return stack;
}

/** Starts the providers that the plan will need, so that they are ready when state has been read. */
export function prepareProviders(stack: Stack, context: RunContext): void {
  requireSoundConfig(stack, context);
  requireSoundInputs(stack, context.diagnostics);
  const sources = allModules(stack.config.root).flatMap((node) =>
    [...node.module.resources.values()].flatMap(({ provider }) => resolveProvider(node, provider)?.source ?? []),
  );
  for (const source of new Set(sources)) context.catalog.warm(source, startOptions(context, source));
}

/** The providers of the data sources and ephemeral resources that these providers' settings come from. */
function behindSettings({ graph, needs }: RunContext, sources: ReadonlySet<ProviderSource>): ProviderSource[] {
  const wanted = new Set([...sources].map(shortSource));
  const blocks = graph.all().filter((node) => {
    if (node.kind !== "provider") return false;
    const source = node.module.module.requiredProviders.get(node.block.name)?.source;
    return source !== undefined && wanted.has(shortSource(source));
  });
  return blocks
    .flatMap((block) => needs.of(block))
    .flatMap(({ node }) => {
      if (node.kind !== "resource" || node.resource.mode === "managed") return [];
      return resolveProvider(node.module, node.resource.provider)?.source ?? [];
    });
}

/** Installs what a destroy needs and lacks: the providers in state, and those behind their settings. */
export async function prepareForDestroy(stack: Stack, context: RunContext, state: State): Promise<void> {
  const sources = new Set<ProviderSource>();
  for (const { address, provider } of state.objects.values()) {
    if (address.mode === "managed") sources.add(provider.source);
  }
  // One that is not found here is reported only if its data source semaphore out to be needed.
  await ensureProviders(stack, [...sources, ...behindSettings(context, sources)]).catch(() =>
    ensureProviders(stack, sources),
  );
  for (const source of sources) context.catalog.warm(source, startOptions(context, source));
}

// What lets a destroy start on a fresh checkout. It installs only what is missing, and changes no selection.
import type { ProviderSource } from "../addresses/provider.js";
import { DiagnosticError, Diagnostics } from "../base/diagnostic.js";
import { ANYTHING } from "../config/blocks/unreadable.js";
import { loadConfig } from "../config/load.js";
import { sameProvider, spellingsOf } from "../config/sources/provider-source.js";
import { registryInUse } from "../config/sources/registry-host.js";
import type { Constraint } from "../config/sources/version.js";
import { requiredVersions } from "../config/tree.js";
import type { Installation } from "../install/installation.js";
import { readLocks } from "../install/lock-file.js";
import type { ProviderCatalog } from "../providers/provider.js";
import type { Stack } from "./stack.js";

export async function installationFor({ dir, dataDir, env, request }: Stack): Promise<Installation> {
  const { openInstallation } = await import("../install/installation.js");
  return openInstallation({ dir, dataDir, env, signal: request.signal, emit: request.onEvent });
}

const installing = new Map<string, Promise<unknown>>();

/** The workspaces of a stack share its data directory, and may be destroyed side by side. */
function inTurn<T>({ dataDir }: Stack, install: () => Promise<T>): Promise<T> {
  const turn = Promise.allSettled([installing.get(dataDir)]).then(install);
  installing.set(dataDir, turn);
  return turn.finally(() => installing.get(dataDir) === turn && installing.delete(dataDir));
}

async function withModules(stack: Stack, installation: Installation): Promise<Stack> {
  const { installModules } = await import("../install/modules.js");
  const { defaultRegistry } = stack.config;
  const config = await installModules(
    installation,
    (manifest) => loadConfig({ ...stack, manifest, defaultRegistry }),
    {},
  );
  return { ...stack, config };
}

/** A module that cannot be fetched is not missing configuration: it may hold a protection for its objects. */
export async function ensureModules(stack: Stack): Promise<Stack> {
  if (stack.config.uninstalled.length === 0) return stack;
  try {
    return await inTurn(stack, async () => withModules(stack, await installationFor(stack)));
  } catch (error) {
    if (!(error instanceof DiagnosticError) || stack.request.signal.aborted) throw error;
    const config = loadConfig({ ...stack, defaultRegistry: stack.config.defaultRegistry });
    if (config.uninstalled.length === 0) throw error;
    const unfetched = config.uninstalled.flatMap((modulePath) =>
      error.diagnostics.map((cause) => ({ modulePath, mightHold: ANYTHING, cause })),
    );
    return { ...stack, config: { ...config, unreadable: [...config.unreadable, ...unfetched] } };
  }
}

/** The name to install a provider under: the lock file's, else that of the public registry which the stack uses. */
export function spellingFor({ dir, dataDir }: Stack, source: ProviderSource): ProviderSource {
  const spellings = spellingsOf(source);
  const locks = readLocks(dir);
  const host = registryInUse(dir, dataDir);
  return (
    spellings.find((name) => locks.has(name)) ??
    spellings.find((name) => name.startsWith(`${host}/`)) ??
    spellings[0] ??
    source
  );
}

/** `sources` may include providers that only the state names. */
export function ensureProviders(
  stack: Stack,
  catalog: ProviderCatalog,
  sources: Iterable<ProviderSource>,
): Promise<void> {
  return inTurn(stack, async () => {
    const missing = [...new Set(sources)].filter((source) => !catalog.isInstalled(source));
    if (missing.length === 0) return;
    const required = [...requiredVersions(stack.config)];
    const wanted = new Map<ProviderSource, Constraint[]>();
    for (const source of missing) {
      if ([...wanted.keys()].some((other) => sameProvider(other, source))) continue;
      const constraints = required.flatMap(([other, list]) => (sameProvider(other, source) ? list : []));
      wanted.set(spellingFor(stack, source), constraints);
    }
    const { installProviders } = await import("../install/providers.js");
    await installProviders({ wanted, partial: true }, await installationFor(stack), new Diagnostics());
  });
}

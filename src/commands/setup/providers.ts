import type { ProviderSource } from "../../addresses/provider.js";
import { Diagnostics } from "../../base/diagnostic.js";
import type { ModuleNode } from "../../config/model.js";
import { formatConstraints } from "../../config/sources/version.js";
import { loadWithRunModules, readTestFiles } from "../../config/tests/suite.js";
import { providerConstraints } from "../../config/tree.js";
import { readState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import type { State } from "../../state/state.js";
import { sortedByKey } from "../../values/text.js";

/** `name` is that of the call, and empty for the root module. */
export type ModuleRequirements = Readonly<{
  name: string;
  providers: readonly Readonly<{ source: ProviderSource; constraints: string }>[];
  children: readonly ModuleRequirements[];
}>;

export function sourcesInState(state: State | undefined): ProviderSource[] {
  return [...new Set(Array.from(state?.objects.values() ?? [], ({ provider }) => provider.source))].sort();
}

function requirementsOf({ call, module, children }: ModuleNode): ModuleRequirements {
  return {
    name: call?.name ?? "",
    providers: [...providerConstraints([module])].map(([source, all]) => ({
      source,
      constraints: formatConstraints(all),
    })),
    children: [...sortedByKey(children).values()].map(requirementsOf),
  };
}

/** The modules that the tests run are listed too. `testDirectory` is "tests" by default. */
export type ListProvidersOptions = StackOptions & Readonly<{ testDirectory?: string }>;

export type ProviderList = Readonly<{ root: ModuleRequirements; inState: ProviderSource[] }>;

/** The providers that each module asks for, and those that the state needs. */
export async function listProviders(request: Request<ListProvidersOptions>): Promise<ProviderList> {
  const { diagnostics } = request;
  const stack = openStack(request);
  const { config } = stack;
  diagnostics.addAll(config.problems.filter((problem) => !config.deferred.has(problem)));
  const inState = diagnostics.hasErrors ? [] : sourcesInState(await readState(stack));
  const tests = readTestFiles(stack, request.testDirectory, new Diagnostics());
  const { root } = loadWithRunModules(tests, { ...stack, defaultRegistry: config.defaultRegistry });
  return { root: requirementsOf(root), inState };
}

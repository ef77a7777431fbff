// The configuration as it is written, with no plan and no state.
import { resolve } from "node:path";
import type { ProviderSource } from "../../addresses/provider.js";
import { Diagnostics, fail, isError } from "../../base/diagnostic.js";
import { throwErrors } from "../../base/errors.js";
import { ConfigProblems } from "../../config/blocks/unreadable.js";
import { diskReader } from "../../config/directories.js";
import type { ModuleCall, ModuleNode } from "../../config/model.js";
import { readModule } from "../../config/module.js";
import { resolveCall } from "../../config/sources/call-source.js";
import { staticScope } from "../../config/static-scope.js";
import { requiredSources } from "../../config/tree.js";
import type { ProviderSchema } from "../../providers/provider.js";
import type { StackOptions } from "../../run/options.js";
import { requireSoundConfig } from "../../run/prepare.js";
import type { Request } from "../../run/request.js";
import { withEngine } from "../../run/run.js";
import { openStack, type Stack } from "../../run/stack.js";

/** `module` is the directory of one module to read alone, which needs nothing installed. */
export type ShowConfigOptions = StackOptions & Readonly<{ module?: string }>;

/** One module alone has no `schemas`. */
export type ShownConfig = Readonly<{ root: ModuleNode; schemas: ReadonlyMap<ProviderSource, ProviderSchema> }>;

const NO_FILES = "No configuration files";

function readAlone(stack: Stack, dir: string): ModuleNode {
  const problems = new ConfigProblems();
  const files = diskReader(resolve(stack.dir, dir))(".", problems) ?? [];
  const { defaultRegistry } = stack.config;
  const written = readModule(files, defaultRegistry, problems);
  throwErrors(problems.all.filter(isError));
  if (files.length === 0) fail("no-configuration", NO_FILES, `There is no .tf file in ${dir}.`);
  const calls = new Map<string, ModuleCall>();
  const root = { path: [], dir, module: { ...written.declarations, calls }, children: new Map() };
  const scope = staticScope(root, stack);
  for (const call of written.calls)
    calls.set(call.name, resolveCall(call, scope, defaultRegistry, new Diagnostics()).call);
  return root;
}

export async function showConfig(request: Request<ShowConfigOptions>): Promise<Partial<ShownConfig>> {
  const stack = openStack(request);
  if (request.module !== undefined) return { root: readAlone(stack, request.module) };
  if (!stack.config.exists) fail("no-configuration", NO_FILES, "There is no .tf file here.");
  return withEngine(stack, {}, async ({ context: { schemas } }) => {
    requireSoundConfig(stack, schemas.catalog);
    for (const source of requiredSources(stack.config)) await schemas.provider(schemas.catalog.canonical(source));
    return { root: stack.config.root, schemas: schemas.loaded };
  });
}

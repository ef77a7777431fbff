import type { ModuleNode } from "../../config/model.js";
import { readManifest, type Manifest } from "../../config/sources/manifest.js";
import { withoutCredentials } from "../../config/sources/module-source.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import { sortedByKey } from "../../values/text.js";

/** `key` is the path of calls, joined with dots. Only a module from a registry has a `version`. */
export type CalledModule = Readonly<{
  name: string;
  key: string;
  source: string;
  version?: string;
  children: readonly CalledModule[];
}>;

export type ModuleList = Readonly<{ modules: readonly CalledModule[] }>;

function calledBy({ children }: ModuleNode, manifest: Manifest): CalledModule[] {
  return [...sortedByKey(children)].map(([name, child]) => {
    const key = child.path.join(".");
    const source = withoutCredentials(child.call?.source ?? "");
    return { name, key, source, version: manifest.get(key)?.version, children: calledBy(child, manifest) };
  });
}

/** The modules that the configuration calls, with the versions that are installed. */
export function listModules(request: Request): ModuleList {
  const { config, dataDir } = openStack(request);
  request.diagnostics.addAll(config.problems.filter((problem) => !config.deferred.has(problem)));
  return { modules: calledBy(config.root, readManifest(dataDir)) };
}

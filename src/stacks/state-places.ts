// Where a stack keeps its state, and whose state it reads, in a form that can be compared.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { formatConfigResource, formatModulePath, formatResourceName, within } from "../addresses/instance.js";
import { BUILT_IN_PROVIDER } from "../addresses/provider.js";
import { DEFAULT_WORKSPACE } from "../backends/backend.js";
import { Diagnostics } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import { storedValue } from "../clients/records.js";
import { staticScope } from "../config/static-scope.js";
import { allModules } from "../config/tree.js";
import { evaluate } from "../lang/evaluate.js";
import type { ProviderCatalog } from "../providers/provider.js";
import { chooseBackend, withBackend, type BackendChoice } from "../run/stack-backend.js";
import type { Stack } from "../run/stack.js";
import type { State } from "../state/state.js";
import { isWhollyKnown } from "../values/inspect.js";
import { unmarkDeep } from "../values/marks.js";
import { entryOf, nullValue, objectValue, type Value } from "../values/value.js";

const REMOTE_STATE = "terraform_remote_state";

/** The path with its symbolic links followed, as far as it exists. */
function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

async function placeOf(stack: Stack, choice: BackendChoice, workspace: string): Promise<string> {
  const { location } = await withBackend(stack, choice, (backend) => backend.store(workspace));
  return choice.type === "local" ? realPath(resolve(stack.dir, location)) : location;
}

export async function ownPlace(stack: Stack): Promise<string> {
  return placeOf(stack, await chooseBackend(stack, "needed"), stack.workspace);
}

/** The place that the arguments of a `terraform_remote_state` name, if that can be told. */
export async function placeRead(stack: Stack, marked: Value): Promise<string | undefined> {
  const [type, settings = nullValue(), workspace] = ["backend", "config", "workspace"].map((name) =>
    entryOf(unmarkDeep(marked), name),
  );
  if (type?.kind !== "string" || !isWhollyKnown(settings) || workspace?.kind === "unknown") return undefined;
  const name = workspace?.kind === "string" ? workspace.value : DEFAULT_WORKSPACE;
  return placeOf(stack, { type: type.value, settings }, name).catch(ignoreErrors);
}

/** By data source: the places that it reads today, and those that state says it read. None when neither tells. */
export async function placesRead(
  stack: Stack,
  state: State | undefined,
  catalog: ProviderCatalog,
  only?: "recorded",
): Promise<Map<string, string[]>> {
  const reads: [string, Value][] = [];
  for (const node of only ? [] : allModules(stack.config.root)) {
    for (const resource of node.module.resources.values()) {
      if (resource.mode !== "data" || resource.type !== REMOTE_STATE) continue;
      const scope = staticScope(node, stack);
      const { attributes } = resource.body.survey();
      const values = [...attributes].map(
        ([name, { expression }]) => [name, evaluate(expression, scope, new Diagnostics())] as const,
      );
      reads.push([within(formatModulePath(node.path), formatResourceName(resource)), objectValue(values)]);
    }
  }
  const schema = (await catalog.schema(BUILT_IN_PROVIDER)).resource("data", REMOTE_STATE);
  for (const object of state?.objects.values() ?? []) {
    if (object.address.type === REMOTE_STATE)
      reads.push([formatConfigResource(object.address), storedValue(object, schema)]);
  }
  const places = new Map<string, string[]>();
  for (const [address, value] of reads) {
    const place = await placeRead(stack, value);
    places.set(address, [...(places.get(address) ?? []), ...(place === undefined ? [] : [place])]);
  }
  return places;
}

import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { DEFAULT_WORKSPACE } from "../backends/backend.js";
import { checkWorkspaceName, selectedWorkspace } from "../backends/workspace.js";
import { Diagnostics, fail } from "../base/diagnostic.js";
import type { SourceFile } from "../base/source.js";
import { GUARD_NAMES } from "../clouds/tables/guard-names.js";
import { collectInputs, type Inputs } from "../config/inputs.js";
import { configFromSnapshot, loadConfig } from "../config/load.js";
import type { Config } from "../config/model.js";
import { staticScope } from "../config/static-scope.js";
import { evaluate } from "../lang/evaluate.js";
import type { Secrets } from "../secrets/secrets.js";
import type { Request } from "./request.js";

/** A root module's directory, in one workspace, with its configuration loaded. */
export type Stack = Readonly<{
  request: Request;
  /** Absolute, like `dataDir`. */
  dir: string;
  dataDir: string;
  env: Readonly<Record<string, string | undefined>>;
  workspace: string;
  inputs: Inputs;
  guardNames: readonly string[];
  config: Config;
  /** Those that earlier runs have seen, where one hands its values on to the next. */
  secrets?: Secrets;
}>;

/** Where a stack is, which needs no configuration. */
export function locateStack(request: Request): Omit<Stack, "inputs" | "config"> {
  const { dir, env } = request;
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    fail("no-configuration", "No such directory", `${dir} is not a directory.`);
  const dataDir = resolve(dir, env.TF_DATA_DIR || ".terraform");
  const workspace = request.workspace ?? (env.TF_WORKSPACE || selectedWorkspace(dataDir));
  checkWorkspaceName(workspace);
  return { request, dir, dataDir, env, workspace, guardNames: GUARD_NAMES };
}

/**
 * The one workspace that a `cloud` block names. `init` selects it, and a fresh checkout must not run under another
 * name. A local state comes first, since `init` has yet to move it.
 */
function namedByCloud(stack: Stack): string | undefined {
  const { backend } = stack.config.root.module;
  if (backend?.type !== "cloud" || stack.workspace !== DEFAULT_WORKSPACE) return undefined;
  if (existsSync(join(stack.dir, "terraform.tfstate"))) return undefined;
  // Opening the backend reports any mistake in the block.
  const ignored = new Diagnostics();
  const [block] = backend.body.partialContent({ blocks: { workspaces: [] } }, ignored).blocks;
  const attribute = block?.body.partialContent({ attributes: ["name"] }, ignored).attributes.get("name");
  const name = attribute && evaluate(attribute.expression, staticScope(stack.config.root, stack), ignored);
  return name?.kind === "string" && name.marks === 0 && name.value !== DEFAULT_WORKSPACE ? name.value : undefined;
}

/** Mistakes in the configuration are left in `config.problems`, since not every operation minds them. */
export function openStack(request: Request): Stack {
  const place = locateStack(request);
  const { dir, env } = place;
  const { variables, variableArguments } = request;
  const inputs = collectInputs({ dir, env, variables, variableArguments });
  const stack = { ...place, inputs, config: loadConfig({ ...place, inputs }) };
  const named = namedByCloud(stack);
  return named ? openStack({ ...request, workspace: named }) : stack;
}

/** The stack with more files in its root module. Its configuration must be sound, since no module is looked for again. */
export function withFiles(stack: Stack, added: readonly SourceFile[]): Stack {
  const { snapshot, defaultRegistry } = stack.config;
  const files = [...snapshot.files, ...added];
  return { ...stack, config: configFromSnapshot({ ...snapshot, files }, { ...stack, defaultRegistry }) };
}

/** The same stack in another workspace, with diagnostics of its own. */
export function inWorkspace(stack: Stack, workspace: string, request: Partial<Request> = {}): Stack {
  return {
    ...stack,
    workspace,
    // The keys of a configuration are worked out once, and may depend on the workspace.
    config: { ...stack.config },
    request: { ...stack.request, workspace, diagnostics: new Diagnostics(), ...request },
  };
}

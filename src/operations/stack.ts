import { statSync } from "node:fs";
import { resolve } from "node:path";
import { checkWorkspaceName, selectedWorkspace } from "../backends/workspace.js";
import { collectInputs, type Inputs } from "../config/inputs.js";
import { loadConfig } from "../config/load.js";
import type { Config } from "../config/model.js";
import { fail } from "../diagnostics/diagnostic.js";
import type { StackOptions } from "./options.js";

/** A root module's directory, in one workspace, with its configuration loaded. */
export type Stack = Readonly<{
  options: StackOptions;
  /** Absolute, like `dataDir`. */
  dir: string;
  dataDir: string;
  env: Readonly<Record<string, string | undefined>>;
  workspace: string;
  inputs: Inputs;
  config: Config;
}>;

/** Where a stack is, which needs no configuration. */
export function locateStack(options: StackOptions): Omit<Stack, "inputs" | "config"> {
  const dir = resolve(options.dir);
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) fail("No such directory", `${dir} is not a directory.`);
  const env = options.env ?? process.env;
  const dataDir = resolve(dir, env.TF_DATA_DIR || ".terraform");
  const workspace = options.workspace ?? (env.TF_WORKSPACE || selectedWorkspace(dataDir));
  checkWorkspaceName(workspace);
  return { options, dir, dataDir, env, workspace };
}

/** Mistakes in the configuration are left in `config.problems`, since not every operation minds them. */
export function openStack(options: StackOptions): Stack {
  const place = locateStack(options);
  const { dir, dataDir, env, workspace } = place;
  const { variables, variableArguments } = options;
  const inputs = collectInputs({ dir, env, variables, variableArguments });
  return { ...place, inputs, config: loadConfig({ dir, dataDir, env, workspace, inputs }) };
}

import type { Diagnostics } from "../base/diagnostic.js";
import type { Config } from "../config/model.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { ConfigGraph } from "../references/graph.js";
import type { Secrets } from "../secrets/secrets.js";
import type { ProviderFunctions } from "./functions/provider-functions.js";
import type { RootVariables } from "./root-variables.js";
import type { Schemas } from "./schemas.js";

/** What every evaluation of one run shares. */
export type EvalContext = Readonly<{
  config: Config;
  graph: ConfigGraph;
  schemas: Schemas;
  variables: RootVariables;
  /** Each evaluation adds its phase. */
  functions: Required<Pick<FunctionContext, "dir" | "env" | "planTimestamp">>;
  providerFunctions: ProviderFunctions;
  /** What `path.cwd`, `terraform.workspace` and `terraform.applying` give. */
  builtIns: Readonly<{ cwd: string; workspace: string; applying: boolean }>;
  secrets: Secrets;
  diagnostics: Diagnostics;
}>;

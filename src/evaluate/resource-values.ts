import type { InstanceKey } from "../addresses/instance.js";
import type { Diagnostic, Diagnostics } from "../base/diagnostic.js";
import type { Errors } from "../base/errors.js";
import type { Config, ModuleCall, Resource } from "../config/model.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { ConfigGraph, ConfigNode } from "../references/graph.js";
import type { Secrets } from "../secrets/secrets.js";
import type { Value } from "../values/value.js";
import type { CheckLog } from "./check-log.js";
import type { ProviderFunctions } from "./functions/provider-functions.js";
import type { ModuleInstance } from "./module-instance.js";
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

/** Where there are errors, they are why the value is unknown, in whole or in part. */
export type Evaluated = Readonly<{ value: Value; errors: Errors }>;

/**
 * One configuration is evaluated in several ways, which differ in what a reference to a resource gives:
 * its prior value, its planned value, its value as applied so far, or only its type.
 */
export interface ResourceValues {
  readonly context: EvalContext;
  readonly functions: FunctionContext;
  /**
   * Evaluation goes past a part that failed, and so fails only where that part is really needed.
   * There are then no `checks`, so validations and conditions are skipped.
   */
  readonly salvages: boolean;
  readonly checks?: CheckLog;
  /** A refresh changes nothing, so a resource's or an output's condition that fails in it is only a warning. */
  readonly conditionsOnlyWarn?: boolean;
  /** Variables are unknown, and each block has one instance that stands for all. */
  readonly abstract?: boolean;
  /** A root variable that has no value is unknown, not an error. */
  readonly unsetIsUnknown?: boolean;
  /** All the instances of a resource. It may throw a `DiagnosticError`. */
  resource(module: ModuleInstance, resource: Resource): Promise<Evaluated>;
  /** The instances of a call that state holds. */
  recordedKeys?(module: ModuleInstance, call: ModuleCall): ReadonlySet<InstanceKey> | undefined;
  /** The loop that keeps a declaration from being evaluated, where cycles have not been ruled out before. */
  loopAt?(node: ConfigNode): Diagnostic | undefined;
}

import type { ResourceMode } from "../../addresses/instance.js";
import type { Target } from "../../addresses/target.js";
import type { Diagnostic } from "../../base/diagnostic.js";
import type { SourceFile, SourceRange } from "../../base/source.js";
import type { Expression } from "../../hcl/ast.js";
import type { Reference } from "../../lang/reference.js";
import type { Value } from "../../values/value.js";
import type { Condition, ModuleCall, ProviderBlock, ProviderReference, Variable } from "../model.js";
import type { ModuleSource } from "../sources/module-source.js";

export type Values = ReadonlyMap<string, Value>;

/** What a mock or an override gives for a resource's computed attributes, or for a module's outputs. */
export type Given = Readonly<{
  values: Values;
  /** Its `override_during`. */
  during?: "plan" | "apply";
  /** From a `.tfmock` file, which many modules share. A value that the object cannot take is left out. */
  shared?: boolean;
}>;

/** An `override_resource`, `override_data` or `override_module` block. */
export type Override = Given &
  Readonly<{
    /** A step without a key stands for every instance. */
    target: Target;
    /** The target without its keys. */
    address: string;
    range: SourceRange;
  }>;

/** By the target as it is written. */
export type Overrides = ReadonlyMap<string, Override>;

/** `defaults` is by mode and type, as `mockedType` joins them. */
export type Mock = Pick<Given, "during"> & Readonly<{ defaults: ReadonlyMap<string, Given>; overrides: Overrides }>;

export const mockedType = (mode: ResourceMode, type: string): string => `${mode} ${type}`;

/** A `provider` block, or with `mock` a `mock_provider` block. */
export type TestProvider = Readonly<{ block: ProviderBlock; version?: string; mock?: Mock }>;

/** `address` is in the root module, as in `var.size` or `aws_instance.web[0]`. */
export type ExpectedFailure = Readonly<{ address: string; range: SourceRange }>;

export type RunModule = Readonly<{
  /** Its name in modules.json, as the stock engines make it. */
  key: string;
  call: ModuleCall;
  source: ModuleSource;
}>;

export type PlanSettings = Readonly<{
  mode: "normal" | "refresh-only";
  refresh: boolean;
  replace: readonly Target[];
  targets: readonly Target[];
}>;

export type RunBlock = Readonly<{
  name: string;
  range: SourceRange;
  command: "plan" | "apply";
  options: PlanSettings;
  /** Blocks with the same key share a state. */
  stateKey: string;
  /** Whether it may run beside others. */
  parallel: boolean;
  /** What it refers to, with what the file refers to outside its run blocks. */
  references: readonly Reference[];
  variables: ReadonlyMap<string, Expression>;
  /** In place of the root module. */
  module?: RunModule;
  /** By the name that the module under test has for each. Empty stands for all that the file has. */
  providers: ReadonlyMap<string, ProviderReference>;
  assertions: readonly Condition[];
  expectedFailures: readonly ExpectedFailure[];
  overrides: Overrides;
  /** Mistakes that fail this block, and leave the other files to run. */
  problems: readonly Diagnostic[];
}>;

export type TestFile = Readonly<{
  /** Its name is relative to the root module, with forward slashes. */
  source: SourceFile;
  variables: ReadonlyMap<string, Expression>;
  /** Its `variable` blocks. */
  declared: ReadonlyMap<string, Variable>;
  /** By `name` or `name.alias`. */
  providers: ReadonlyMap<string, TestProvider>;
  overrides: Overrides;
  runs: readonly RunBlock[];
  /** Mistakes that fail its first block, and leave the other files to run. */
  problems: readonly Diagnostic[];
}>;

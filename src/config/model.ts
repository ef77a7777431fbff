import type { ModuleAddress, ResourceMode } from "../addresses/instance.js";
import type { ProviderSource } from "../addresses/provider.js";
import type { Target } from "../addresses/target.js";
import type { Diagnostic } from "../base/diagnostic.js";
import type { SourceFile, SourceRange } from "../base/source.js";
import type { Expression } from "../hcl/ast.js";
import type { Body } from "../hcl/body.js";
import type { Reference } from "../lang/references.js";
import type { TypeConstraint } from "../lang/type-constraint.js";
import type { Path, Value } from "../values/value.js";

/** `range` is a block's header. */
type Declared = Readonly<{ range: SourceRange }>;

export type Condition = Declared & Readonly<{ condition: Expression; message: Expression }>;

export type Variable = Declared &
  Readonly<{
    name: string;
    /** Undefined when the block has no `type`. */
    constraint?: TypeConstraint;
    /** Already converted to the constraint. */
    default?: Value;
    description?: string;
    deprecated?: string;
    sensitive: boolean;
    ephemeral: boolean;
    nullable: boolean;
    /** Its `const`: whether its value must be known before there is state, or must not be used then. */
    constant?: boolean;
    validations: readonly Condition[];
  }>;

export type Local = Declared & Readonly<{ name: string; value: Expression }>;

export type Output = Declared &
  Readonly<{
    name: string;
    value: Expression;
    /** What a test gives in place of `value`, in an instance of the module. */
    overridden?: (module: ModuleAddress) => Expression;
    constraint?: TypeConstraint;
    description?: string;
    deprecated?: string;
    sensitive: boolean;
    ephemeral: boolean;
    dependsOn: readonly Reference[];
    preconditions: readonly Condition[];
  }>;

export type Repetition = Readonly<{ kind: "count" | "for_each" | "enabled"; expression: Expression }>;

/** `aws`, `aws.west` or `aws.by_region[each.key]`, by the module's local name for the provider. */
export type ProviderReference = Readonly<{ name: string; alias?: string; key?: Expression; range?: SourceRange }>;

export type ProvisionerType = "local-exec" | "remote-exec" | "file";

export type Provisioner = Declared &
  Readonly<{
    type: ProvisionerType;
    when: "create" | "destroy";
    onFailure: "fail" | "continue";
    body: Body;
    /** The `connection` block of its resource, then its own. Even for `local-exec` they count as dependencies. */
    connections: readonly Body[];
  }>;

/** Something that a provider does, and that leaves no object in state. */
export type Action = Declared &
  Readonly<{
    type: string;
    name: string;
    /** That of its `config` block. */
    body: Body;
    repetition?: Repetition;
    provider: ProviderReference;
  }>;

export type ActionEvent = `${"before" | "after"}_${"create" | "update" | "destroy"}`;

export type ActionReference = Declared & Readonly<{ type: string; name: string; key?: Expression }>;

export type ActionTrigger = Declared &
  Readonly<{
    events: readonly ActionEvent[];
    actions: readonly ActionReference[];
    condition?: Expression;
    onFailure: "halt" | "continue" | "taint";
  }>;

export type Resource = Declared &
  Readonly<{
    mode: ResourceMode;
    type: string;
    name: string;
    /** Without the meta-arguments and their blocks. */
    body: Body;
    repetition?: Repetition;
    /** Implied by the type when the block names none. */
    provider: ProviderReference;
    dependsOn: readonly Reference[];
    /** Undefined when it is not written. */
    createBeforeDestroy?: boolean;
    /** The `destroy` of its lifecycle. Undefined when it is not written. */
    destroy?: boolean;
    preventDestroy?: Expression;
    ignoreChanges: "all" | readonly Path[];
    replaceTriggeredBy: readonly Expression[];
    preconditions: readonly Condition[];
    postconditions: readonly Condition[];
    provisioners: readonly Provisioner[];
    actionTriggers: readonly ActionTrigger[];
    /** For a `list` block of a query: the type of the objects that it finds. */
    lists?: string;
    /** The `check` block that a data source is nested in. */
    check?: string;
  }>;

export type ModuleCall = Declared &
  Readonly<{
    name: string;
    source: string;
    version?: string;
    arguments: ReadonlyMap<string, Expression>;
    /** Variables that an argument with an error may be meant for. Under this call they have no default. */
    inDoubt?: readonly string[];
    repetition?: Repetition;
    dependsOn: readonly Reference[];
    /** By the child's name for it (`aws` or `aws.west`); undefined when the call has no `providers`. */
    providers?: ReadonlyMap<string, ProviderReference>;
  }>;

export type ProviderBlock = Declared & Readonly<{ name: string; alias?: string; forEach?: Expression; body: Body }>;

export type ProviderRequirement = Readonly<{
  source: ProviderSource;
  /** Constraints as written, including those in provider blocks. */
  versions: readonly string[];
  aliases: readonly string[];
  /** The parts that use variables or locals. The loader works them out at each place in the tree. */
  computed?: Readonly<{ source?: Expression; version?: Expression }>;
  range?: SourceRange;
}>;

/** Both ends are relative to the module that holds the block. */
export type Moved = Declared & Readonly<{ from: Target; to: Target }>;

export type Removed = Declared & Readonly<{ from: Target; destroy: boolean; provisioners: readonly Provisioner[] }>;

/** The `to` of an import block, whose keys are expressions. */
export type ImportTarget = Readonly<{
  module: readonly Readonly<{ name: string; key?: Expression }>[];
  type: string;
  name: string;
  key?: Expression;
}>;

export type Import = Declared &
  Readonly<{
    to: ImportTarget;
    id?: Expression;
    identity?: Expression;
    forEach?: Expression;
    provider?: ProviderReference;
  }>;

export type Check = Declared & Readonly<{ name: string; assertions: readonly Condition[] }>;

/** A `backend` block, or a `cloud` block under the type `cloud`. */
export type BackendBlock = Declared & Readonly<{ type: string; body: Body }>;

/** The declarations of one directory, with override files merged in. */
export type Module = Readonly<{
  variables: ReadonlyMap<string, Variable>;
  locals: ReadonlyMap<string, Local>;
  outputs: ReadonlyMap<string, Output>;
  /** By `formatResourceName`. */
  resources: ReadonlyMap<string, Resource>;
  /** By `formatActionName`. One with an error is left out, so that nothing runs on a guess. */
  actions: ReadonlyMap<string, Action>;
  calls: ReadonlyMap<string, ModuleCall>;
  /** By `name` or `name.alias`. */
  providers: ReadonlyMap<string, ProviderBlock>;
  /** By local name, for every name that the module declares or implies. */
  requiredProviders: ReadonlyMap<string, ProviderRequirement>;
  providerMeta: ReadonlyMap<string, Body>;
  checks: ReadonlyMap<string, Check>;
  moved: readonly Moved[];
  removed: readonly Removed[];
  imports: readonly Import[];
  backend?: BackendBlock;
  encryption?: Body;
  /** In a module under test: the local values that answer the test file's own references, such as `run.setup`. */
  testNames?: ReadonlyMap<Reference, string>;
}>;

/** A module at one place in the tree of calls. */
export type ModuleNode = Readonly<{
  path: readonly string[];
  /** `path.module`: relative to the root module, with forward slashes. */
  dir: string;
  module: Module;
  parent?: ModuleNode;
  call?: ModuleCall;
  /** A call whose module is missing has no entry. */
  children: ReadonlyMap<string, ModuleNode>;
}>;

/** A part of the configuration that could not be read, and that might hold something a destroy must honour. */
export type UnreadablePart = Readonly<{
  modulePath: readonly string[];
  /** Such as `prevent_destroy`, `provider` or `an override`. */
  mightHold: string;
  /** The resource (by `formatResourceName`) that the part is surely confined to, if any. */
  resource?: string;
  cause: Diagnostic;
}>;

/** Every file that was read and where each module was found, which is enough to load the same tree again. */
export type ConfigSnapshot = Readonly<{
  files: readonly SourceFile[];
  /** By the call path, joined with dots. */
  moduleDirs: Readonly<Record<string, string>>;
}>;

/** Loading always yields a tree, with whatever could be read. */
export type Config = Readonly<{
  root: ModuleNode;
  /** All that is wrong with it. An error here stops everything but a destroy. */
  problems: readonly Diagnostic[];
  /** The errors among them that do not stop `init`, since they bear only on planning. */
  deferred: ReadonlySet<Diagnostic>;
  unreadable: readonly UnreadablePart[];
  /** Calls, by path, whose module is not local and not installed. */
  uninstalled: readonly (readonly string[])[];
  /** The public registry that a source without a host stands for. */
  defaultRegistry: string;
  /** False when the directory holds no configuration file. */
  exists: boolean;
  snapshot: ConfigSnapshot;
}>;

import type { ActionAddress } from "../addresses/action.js";
import type { InstanceAddress } from "../addresses/instance.js";
import type { ProviderAddress, ProviderSource } from "../addresses/provider.js";
import type { SourceRange } from "../base/source.js";
import type { PlannedScope } from "../clients/scope/record.js";
import type { Tags } from "../clouds/leftovers.js";
import { isDestroyEvent } from "../config/blocks/actions.js";
import type { ActionEvent, Config } from "../config/model.js";
import type { GuardLift } from "../inventory/guards.js";
import type { Leftover, Searched } from "../inventory/leftovers/report.js";
import type { Sweepable } from "../inventory/leftovers/search.js";
import type { TakenAlong } from "../inventory/strangers.js";
import type { ProviderSchema, ResourceSchema } from "../providers/provider.js";
import type { Need } from "../references/dependencies.js";
import type { ConfigGraph } from "../references/graph.js";
import type { CheckResult, State, StoredObject, StoredOutput } from "../state/state.js";
import type { BlockSchema } from "../values/schema.js";
import { nullValue, type Path, type Value } from "../values/value.js";

export type PlanMode = "normal" | "destroy" | "refresh-only";

export type Action =
  | "no-op"
  | "create"
  | "read"
  | "update"
  | "delete"
  | "forget"
  | "delete-then-create"
  | "create-then-delete"
  | "forget-then-create";

/** The stock engines' `action_reason`, and rewild's own. */
export type ActionReason =
  | "replace_because_tainted"
  | "replace_because_cannot_update"
  | "replace_by_request"
  | "replace_by_triggers"
  | "replace_because_endpoint_replaced"
  | "replace_because_container_replaced"
  | "replace_because_overlap_deleted"
  | "delete_because_no_resource_config"
  | "delete_because_no_module"
  | "delete_because_wrong_repetition"
  | "delete_because_count_index"
  | "delete_because_each_key"
  | "delete_because_enabled_false"
  | "delete_because_no_move_target"
  | "forgot_because_lifecycle_destroy_in_config"
  | "forgot_because_lifecycle_destroy_in_state"
  | "read_because_config_unknown"
  | "read_because_dependency_pending"
  | "read_because_provider_unknown"
  | "read_because_check_nested";

/** `index` counts the resource's `action_trigger` blocks, and `position` the items of that one's `actions`. */
export type Trigger = Readonly<{ event: ActionEvent; index: number; position: number }>;

/** `-invoke` gives no `trigger`, and a `caller` only for an action that refers to one. */
export type InvocationPlace = Readonly<{ address: ActionAddress; caller?: InstanceAddress; trigger?: Trigger }>;

/** One run of a provider's action. */
export type Invocation = InvocationPlace &
  Readonly<{
    provider: ProviderAddress;
    schema: BlockSchema;
    /** Marked, and without its write-only arguments. */
    config: Value;
    /** Otherwise apply evaluates the condition and the `config` block again. */
    isFinal: boolean;
  }>;

type AnyChange = Readonly<{
  /** By `objectKey`. */
  key: string;
  address: InstanceAddress;
  deposed?: string;
  previousAddress?: InstanceAddress;
  provider: ProviderAddress;
  schema: ResourceSchema;
  reason?: ActionReason;
  /** Both carry their marks, including those that the schema gives. */
  before: Value;
  after: Value;
  /** The id in `before` repeats a secret that it has no mark for. */
  hidesId?: boolean;
  replacePaths: readonly Path[];
  importing?: Readonly<{ id?: string }>;
  /** As written, inherited from a dependant, or kept in state. */
  createBeforeDestroy: boolean;
  /** The provider has validated the whole configuration, so apply need not ask again. */
  validated?: boolean;
  /** Whether a provisioner runs when the object is made, and when it is deleted. */
  provisioned?: Readonly<{ create: boolean; destroy: boolean }>;
  /** The actions that it triggers. */
  invocations?: readonly Invocation[];
}> &
  Ties;

/** What follows from the configuration, and so is not saved with a plan. */
export type Ties = Readonly<{
  /** What today's configuration refers to, provider settings included. One array serves all instances of a resource. */
  needs: readonly Need[];
  /** The part of `needs` that `depends_on` states, which orders deletes too. */
  dependsOn: readonly Need[];
  /** What the settings of the provider that deletes this object come from. */
  providerNeeds: readonly Need[];
  /** The resource block's header; none when the block is gone. */
  range?: SourceRange;
}>;

/** The refreshed record. */
type Recorded = Readonly<{ prior: StoredObject }>;

type Deleting = Readonly<{
  /** The provider's private data for a planned delete, in base64. */
  plannedPrivate?: string;
  /** The provider cannot be reached: the object is dropped once these changes, by key, have deleted what holds it. */
  goesWith?: readonly string[];
  lifts?: readonly GuardLift[];
  /** Set for an object that a sweep found. State does not hold it, so `prior` is made up. */
  leftover?: Omit<Sweepable, "provider" | "object">;
  takenAlong?: TakenAlong;
  /** Why the object could not be read. Its delete is not sent, and holds back what the object needs. */
  unread?: string;
  /** `-unprotect` overrides its `prevent_destroy`. */
  unprotected?: boolean;
  /** Why the provider's delete leaves the object alive, such as `skip_destroy = true`. */
  leftAlive?: string;
}>;

/** Why rewild makes the new object first although the configuration does not ask for it. */
type Reordered = Readonly<{ newFirstBecause?: string }>;

/** A field of another action can be read without a test, and cannot be set. */
type ChangeOf<Name extends Action, Own> = AnyChange &
  Readonly<{ action: Name }> &
  Own &
  Readonly<Partial<Record<Exclude<keyof (Recorded & Deleting & Reordered), keyof Own>, undefined>>>;

export type DeletingChange =
  | ChangeOf<"delete" | "delete-then-create", Recorded & Deleting>
  | ChangeOf<"create-then-delete", Recorded & Deleting & Reordered>;

export type Change =
  | ChangeOf<"create" | "read", unknown>
  | ChangeOf<"no-op" | "update" | "forget" | "forget-then-create", Recorded>
  | DeletingChange;

/** A difference that refresh found. `after` is null when the object is gone. */
export type Drift = Readonly<
  Pick<Change, "key" | "address" | "deposed" | "previousAddress" | "provider" | "schema" | "before" | "after">
>;

export type OutputChange = Readonly<{
  name: string;
  action: "no-op" | "create" | "update" | "delete";
  /** Neither carries marks. */
  before: Value;
  after: Value;
  beforeSensitive: boolean;
  afterSensitive: boolean;
}>;

/** An object that `-keep-protected` leaves. */
export type Kept = Readonly<{ key: string; because: string }>;

/** The texts of another stack's sensitive outputs, which a `terraform_remote_state` gives without a mark. */
export type RemoteSecrets = Readonly<{ resource: string; texts: readonly string[] }>;

/** `tagsOnly`: state and its evidence are left alone. */
export type SweepTerms = Readonly<{ tags?: Tags; tagsOnly?: boolean }>;

/** The leftovers that a sweep deletes are among the plan's changes. */
export type PlannedSweep = SweepTerms & Readonly<{ named: readonly Leftover[]; searches: readonly Searched[] }>;

/** The part of a plan that planning works out from state and the configuration. */
export type PlanContents = Readonly<{
  /** State after moves, upgrades and refresh, which is where apply starts. */
  priorState: State;
  /** The decoded, marked attributes of each object in `priorState`, by key. */
  priorValues: ReadonlyMap<string, Value>;
  schemas: ReadonlyMap<ProviderSource, ProviderSchema>;
  /** In address order, with no-ops. */
  changes: readonly Change[];
  drift: readonly Drift[];
  /** For `-invoke`, whose plan does nothing else. */
  invoked?: readonly Invocation[];
  outputs: readonly OutputChange[];
  checks: readonly CheckResult[];
  /** The ephemeral resources that apply may open. */
  ephemerals: readonly Readonly<{ address: InstanceAddress; provider: ProviderAddress }>[];
  /** The data sources, by key, that leave state once a destroy has finished. */
  obsolete: readonly string[];
  /** The attributes, by resource instance, that the changes were worked out from. */
  relevant: readonly Readonly<{ resource: string; path: Path }>[];
}>;

export type Plan = PlanContents &
  Readonly<{
    mode: PlanMode;
    /** RFC 3339; what `plantimestamp()` gives. */
    timestamp: string;
    config: Config;
    /** The state that it acts on. A saved plan that is only shown has none. */
    basis?: Readonly<{ workspace: string; location: string }>;
    /** The root module's variables, marked. A destroy holds only those that were given. */
    variables: ReadonlyMap<string, Value>;
    /** Those that were given, before they were converted to their types. */
    givenVariables?: ReadonlyMap<string, Value>;
    kept: readonly Kept[];
    sweep?: PlannedSweep;
    remoteSecrets?: readonly RemoteSecrets[];
    /** Where each provider acted, in a plan that is saved or applied. */
    scopes?: readonly PlannedScope[];
    targets: readonly string[];
    excludes: readonly string[];
    followState: boolean;
    /** Planning failed part-way, so this can be shown but not applied. */
    errored: boolean;
  }>;

export function isReplace(action: Action): boolean {
  return action === "delete-then-create" || action === "create-then-delete" || action === "forget-then-create";
}

export function deletes(action: Action): boolean {
  return action === "delete" || action === "delete-then-create" || action === "create-then-delete";
}

export function forgets(action: Action): boolean {
  return action === "forget" || action === "forget-then-create";
}

export function isDeleting(change: Change): change is DeletingChange {
  return deletes(change.action);
}

export function creates(action: Action): boolean {
  return action === "create" || isReplace(action);
}

/** Whether a provisioner or an action runs with the object's delete, which must therefore not be passed over. */
export function actsOnDelete({ provisioned, invocations = [] }: Change): boolean {
  return provisioned?.destroy === true || invocations.some(({ trigger }) => trigger && isDestroyEvent(trigger.event));
}

export function outputDelete(name: string, { value: before, sensitive: beforeSensitive }: StoredOutput): OutputChange {
  return { name, action: "delete", before, after: nullValue(), beforeSensitive, afterSensitive: false };
}

export function invocationsOf({ changes, invoked = [] }: Plan): Invocation[] {
  return [...changes.flatMap(({ invocations }) => invocations ?? []), ...invoked];
}

/** Objects that refresh found gone. */
export function goneObjects(plan: Plan): Drift[] {
  return plan.drift.filter(({ after }) => after.kind === "null");
}

/** Dropping objects that are gone changes state, so that is asked about too. */
export function needsApproval(plan: Plan): boolean {
  return hasChanges(plan) || goneObjects(plan).length > 0;
}

/** What `-detailed-exitcode` reports. */
export function hasChanges(plan: Plan): boolean {
  if (plan.invoked || plan.outputs.some(({ action }) => action !== "no-op")) return true;
  if (plan.mode === "refresh-only") return plan.drift.length > 0;
  return plan.changes.some(
    ({ action, previousAddress, importing }) => action !== "no-op" || previousAddress || importing,
  );
}

const NONE: readonly Need[] = [];

/** `deletedBy` is the provider of the object's record, or else that of its block. A read has none. */
export function tiesOf(graph: ConfigGraph, address: InstanceAddress, deletedBy?: ProviderAddress): Ties {
  const declared = graph.declarationOf(address);
  return {
    needs: declared ? graph.needs.of(declared.node) : NONE,
    dependsOn: declared && deletedBy ? graph.needs.stated(declared.node) : NONE,
    providerNeeds: deletedBy ? graph.needs.ofProvider(deletedBy) : NONE,
    range: declared?.resource.range,
  };
}

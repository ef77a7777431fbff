import type { ResourceMode } from "../addresses/instance.js";
import type { ProviderSource } from "../addresses/provider.js";
import type { Diagnostic } from "../base/diagnostic.js";
import type { Parameter } from "../lang/functions/function.js";
import type { StoredObject } from "../state/state.js";
import type { BlockSchema } from "../values/schema.js";
import type { Type } from "../values/types.js";
import type { Path, Value } from "../values/value.js";

export type ResourceSchema = Readonly<{ version: number; block: BlockSchema }>;

export type FunctionParameter = Required<Pick<Parameter, "name" | "type" | "allowNull" | "allowUnknown">> &
  Readonly<{ description?: string }>;

export type FunctionSignature = Readonly<{
  parameters: readonly FunctionParameter[];
  variadic?: FunctionParameter;
  returns: Type;
  summary?: string;
  description?: string;
  deprecationMessage?: string;
}>;

/** A plain object, whose parts are decoded when they are first asked for. */
export interface ProviderSchema {
  readonly settings: BlockSchema;
  readonly meta: BlockSchema | undefined;
  /** Whether the provider wants to plan its deletes. */
  readonly plansDestroy: boolean;
  resource(mode: ResourceMode, type: string): ResourceSchema | undefined;
  typeNames(mode: ResourceMode): readonly string[];
  /** What identifies an object of a managed type. An attribute is `required` when an import must give it. */
  identity(type: string): ResourceSchema | undefined;
  /** The arguments by which the objects of a managed type are listed; nothing if they cannot be. */
  list(type: string): ResourceSchema | undefined;
  listNames(): readonly string[];
  action(type: string): ResourceSchema | undefined;
  actionNames(): readonly string[];
  function(name: string): FunctionSignature | undefined;
  functionNames(): readonly string[];
}

export type ProviderDiagnostic = Pick<Diagnostic, "severity" | "summary" | "detail"> & Readonly<{ path?: Path }>;

/** No call rejects. When the process died or did not answer, `lost` is set and the call's outcome is unknown. */
export type Reply<T = unknown> = T & Readonly<{ diagnostics: readonly ProviderDiagnostic[]; lost?: boolean }>;

/** A resource identity, in the form that state keeps. */
export type Identity = Readonly<{ json: string; schemaVersion: number }>;

/** An object as a provider sees it. `private` is base64. The value is null when there is no object. */
export type RemoteObject = Readonly<{ value: Value; private?: string; identity?: Identity }>;

/** An object's attributes as state keeps them: JSON text, or the flat map of very old states. */
export type RawObject = Pick<StoredObject, "schemaVersion" | "attributes" | "attributesFlat" | "private" | "identity">;

export type PlanChangeRequest = Readonly<{
  type: string;
  prior: RemoteObject;
  proposed: Value;
  config: Value;
  meta?: Value;
  /** For a mock, which may answer for each instance in its own way. */
  address?: string;
}>;

export type ApplyRequest = Readonly<{
  type: string;
  prior: Value;
  planned: RemoteObject;
  config: Value;
  meta?: Value;
  /** For a process that was started with `watchLog`. */
  onLog?: LogWatcher;
}>;

/** One line of a provider's structured log. */
export type LogEntry = Readonly<Record<string, unknown>>;

/** An entry that cannot be traced to one call goes to any call in flight, with `isOwn` false. */
export type LogWatcher = (entry: LogEntry, isOwn: boolean) => void;

export type EphemeralLease = Readonly<{ private?: string; renewAt?: Date }>;

/** `legacy` is set by the old SDK, whose answers may break the rules in `contract/`. */
export type AppliedObject = RemoteObject & Readonly<{ legacy: boolean }>;
export type PlannedObject = AppliedObject & Readonly<{ replacePaths: readonly Path[] }>;

export type ImportKey = Readonly<{ id: string } | { identity: Value }>;
export type Imported = Readonly<{ objects: readonly (RemoteObject & { type: string })[] }>;

export type ListRequest = Readonly<{
  type: string;
  config: Value;
  /** Asks for each object's attributes as well as its identity. */
  withObjects: boolean;
  limit: number;
  /** Ends the listing early, with an error. */
  signal?: AbortSignal;
}>;

export type ListedObject = Readonly<{ identity: Identity; displayName: string; value?: Value }>;

/** With an error in the reply, `objects` are those that came, and there may be others. */
export type Listed = Readonly<{ objects: readonly ListedObject[] }>;

/** What an action said while it ran. */
export type Invoked = Readonly<{ messages: readonly string[] }>;

/** An object as state has it under its former provider and type. */
export type MoveSource = Readonly<{ source: ProviderSource; type: string; object: RawObject }>;

export type OpenedEphemeral = EphemeralLease & Readonly<{ value: Value }>;

/** One running provider. Marks on arguments are ignored, and results carry none. */
export interface Provider {
  readonly source: ProviderSource;
  readonly schema: ProviderSchema;
  /** False once the process has ended or been stopped. */
  readonly usable: boolean;
  validateSettings(settings: Value): Promise<Reply>;
  configure(settings: Value): Promise<Reply>;
  validate(mode: ResourceMode, type: string, config: Value): Promise<Reply>;
  /** Also upgrades the identity when its version is behind. */
  upgrade(type: string, object: RawObject): Promise<Reply<RemoteObject>>;
  read(type: string, current: RemoteObject, meta?: Value): Promise<Reply<RemoteObject>>;
  plan(request: PlanChangeRequest): Promise<Reply<PlannedObject>>;
  apply(request: ApplyRequest): Promise<Reply<AppliedObject>>;
  import(type: string, by: ImportKey): Promise<Reply<Imported>>;
  move(from: MoveSource, type: string): Promise<Reply<RemoteObject>>;
  /** `address` lets the built-in provider choose the key for an encrypted remote state. */
  readData(type: string, config: Value, meta?: Value, address?: string): Promise<Reply<{ value: Value }>>;
  validateList(request: ListRequest): Promise<Reply>;
  list(request: ListRequest): Promise<Reply<Listed>>;
  validateAction(type: string, config: Value): Promise<Reply>;
  planAction(type: string, config: Value): Promise<Reply>;
  invokeAction(type: string, config: Value): Promise<Reply<Invoked>>;
  openEphemeral(type: string, config: Value): Promise<Reply<OpenedEphemeral>>;
  renewEphemeral(type: string, lease: EphemeralLease): Promise<Reply<EphemeralLease>>;
  closeEphemeral(type: string, lease: EphemeralLease): Promise<Reply>;
  /** A function that the schema lacks, since the provider's settings define it. */
  configuredFunction?(name: string): Promise<Reply<{ signature?: FunctionSignature }>>;
  callFunction(name: string, args: readonly Value[]): Promise<Reply<{ value: Value }>>;
  /**
   * Providers keep memory for every call, so a long run moves to a fresh process with the same settings.
   * `check` sees that process, configured, before any other call does; false keeps the old one.
   */
  onRestart(check: (fresh: Provider) => Promise<boolean>): void;
  /** Asks the provider to give up every call in flight. */
  stop(): Promise<void>;
  /** Ends the process. */
  close(): Promise<void>;
}

export type StartOptions = Readonly<{
  /** Added to the environment of the process. */
  env?: Readonly<Record<string, string>>;
  /** Has the provider log at debug level, for `ApplyRequest.onLog`. */
  watchLog?: boolean;
  /** Gets each entry of the structured log, which `TF_LOG` then does not show. */
  takeLog?: (entry: LogEntry) => void;
}>;

/** The providers that one directory can use. Its methods throw a `DiagnosticError` for one that is missing or damaged. */
export interface ProviderCatalog {
  /** The spelling under which the provider is installed, which may name the other public registry. */
  canonical(source: ProviderSource): ProviderSource;
  isInstalled(source: ProviderSource): boolean;
  /** The selected version; none for a built-in, attached or overridden provider. */
  version(source: ProviderSource): string | undefined;
  /** Starts a process in the background, for the next `start` with these options to take. */
  warm(source: ProviderSource, options?: StartOptions): void;
  /** From the disk cache where possible, so that no process is needed. */
  schema(source: ProviderSource): Promise<ProviderSchema>;
  /** The text in its binary that could name an environment variable, in lines; nothing where there is none to read. */
  variableNames(source: ProviderSource): Promise<string | undefined>;
  /** A process of the caller's own, not yet configured. */
  start(source: ProviderSource, options?: StartOptions): Promise<Provider>;
  /** Ends every process. */
  close(): Promise<void>;
}

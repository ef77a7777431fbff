// The shape of what is known about one cloud. The mechanisms beside this file read it and never name a cloud.
import type { Environment } from "../config/files.js";
import type { LogEntry } from "../providers/provider.js";
import type { Value } from "../values/value.js";
import type { Leftovers } from "./leftovers.js";
import type { Relations } from "./relations.js";
import type { ScopeInputs } from "./scope-inputs.js";
import type { Verdict } from "./verdict.js";

/** Resource types. A `*` stands for any text, as in `aws_default_*`. */
export type Types = readonly string[];

/** Attribute names joined by dots. Lists and sets on the way are passed through: `vpc_config.subnet_ids`. */
export type AttributePath = string;

/** Paths by resource type, which may hold a `*`. */
export type PathsByType = Readonly<Record<string, readonly AttributePath[]>>;

/** A rule applies when the error has one of its codes as a whole word, and its text too if it gives both. */
export type ErrorRule = Readonly<{ codes?: readonly string[]; text?: RegExp; verdict: Verdict; hint?: string }>;

/** `failed` is an error in a request that removes nothing, which matters only if it is a throttle. */
export type LogEvent = Readonly<{ kind: "refused" | "failed"; text: string } | { kind: "accepted" }>;

/** An object in state, as a scope rule sees it. */
export interface RecordedObject {
  readonly type: string;
  readonly attributes: Readonly<Record<string, unknown>>;
  /** A top-level attribute, when it is a string that is not empty. */
  text(attribute: string): string | undefined;
  /** The same, for the resource identity. */
  identity(attribute: string): string | undefined;
  /** Whether the type takes this argument at all. */
  takes(attribute: string): boolean;
  /** Whether the configuration gives this argument; undefined when the configuration is gone. */
  isGiven(attribute: string): boolean | undefined;
}

/** Where an object lives, in one dimension. */
export type Placement =
  /** It is found only while signed in to `scope`. */
  | Readonly<{ kind: "recorded"; scope: string }>
  /** It took `scope` from the sign-in, and the provider goes back there by itself. */
  | Readonly<{ kind: "inherited"; scope: string }>
  /** A parent's id puts it in `scope`, which need not be the sign-in's. Some providers still look for it in theirs. */
  | Readonly<{ kind: "given"; scope: string }>
  /** It lies in something that holds many scopes, such as a tenant. Any of them finds it, and state names none. */
  | Readonly<{ kind: "wider" }>
  /** It is global, or its own arguments say where it is. */
  | Readonly<{ kind: "independent" }>
  /** It depends on the sign-in, and state does not say on which. */
  | Readonly<{ kind: "unrecorded" }>;

export const INDEPENDENT: Placement = { kind: "independent" };
export const WIDER: Placement = { kind: "wider" };
export const UNRECORDED: Placement = { kind: "unrecorded" };
export const recordedIn = (scope: string | undefined): Placement => (scope ? { kind: "recorded", scope } : UNRECORDED);

/** One way in which a sign-in can be wrong, such as the account. */
export type Dimension = Readonly<{
  name: string;
  place(object: RecordedObject): Placement;
  /** A data source that takes no arguments, with the attributes to try in turn; or a reader of the settings. */
  signedIn:
    | Readonly<{ dataSource: string; attributes: readonly string[] }>
    | ((settings: Value, env: Environment) => string | undefined);
  /** The provider settings and environment variables that select it. */
  settings: readonly string[];
  environment: readonly string[];
  /** The setting that can be pointed at the recorded scope with the same credentials. */
  followedBy?: string;
  /** It follows from the others, so a plan does not show it. */
  unlisted?: boolean;
}>;

/** For a scope that state does not record: it is proved by reading an object back with the same uid. */
export type ScopeProbes = Readonly<{
  name: string;
  uid: AttributePath;
  /** The block, and its attributes, by which a data source names its object. */
  dataSourceKey?: Readonly<{ block: string; attributes: readonly string[] }>;
  settings: readonly string[];
  environment: readonly string[];
}>;

/** For types whose read and delete answer "gone" to any error, while their import reports it. */
export type AbsenceCheck = Readonly<{
  types: Types;
  /** The attributes that, joined by slashes, are the id for an import. */
  importId: readonly AttributePath[];
  /** The error by which the import says that there is no such object. */
  gone: RegExp;
}>;

/** A string of the form `{path}` stands for that attribute of the object. */
export type Template = string | number | readonly Template[] | { readonly [name: string]: Template };

/** A question about an object, put to one of the provider's data sources. */
export type Lookup = Readonly<{
  dataSource: string;
  /** Where no data source answers, `dataSource` names a resource type, and a made-up record of it is only read. */
  mode?: "managed";
  arguments: Readonly<Record<string, Template>>;
  results: AttributePath;
}>;

/** What a container holds. `keyOf` names an item; without it, the item is its own name. */
export type Listing = Lookup &
  Readonly<{
    /** The argument that bounds the listing. */
    limit?: string;
    /** Gives nothing for an item that goes with its container. */
    keyOf?: (item: Value, container: Value) => string | undefined;
    /** The resources that manage items. `container` is their path that equals the container's `of`. */
    members?: Readonly<{
      types: Types;
      container: AttributePath;
      of: AttributePath;
      keyOf: (member: Value) => string | undefined;
    }>;
  }>;

export type Guard = Readonly<{ types: Types }> &
  (
    | Readonly<{
        kind: "switch";
        attribute: AttributePath;
        on: boolean | string;
        off: boolean | string;
        /** The cloud enforces it. Otherwise the provider does, by reading the attribute when it deletes. */
        inCloud: boolean;
        /** An attribute that makes the provider turn the switch off by itself. */
        forcedBy?: string;
      }>
    | Readonly<{
        kind: "not-empty";
        /** The attribute that lets the contents go too. */
        attribute: string;
        /** What the contents are called, in the plural. */
        holds: string;
        /** A listing, or an attribute that counts the contents. With neither, only the cloud can tell. */
        revealedBy?: Listing | AttributePath;
      }>
    | Readonly<{ kind: "final-snapshot"; attribute: string; name: string }>
  );

export type BlockerSearch = Lookup &
  Readonly<{
    types: Types;
    /** What is found, such as `network interface`. */
    finds: string;
    /** The object's attributes that name what goes with it. */
    except?: readonly AttributePath[];
    /** Says more about one that was found, which is `{id}` here. */
    describedBy?: Lookup;
  }>;

/** Supporters stay until the users that share a key with them are gone. */
export type SupportRule = Readonly<{
  how: string;
  supporters: PathsByType;
  /** An object that has a key at `from` passes it on to those at `to`. */
  links?: readonly Readonly<{ type: string; from: AttributePath; to: AttributePath }>[];
  users?: PathsByType;
  /** Objects, such as clusters, from which other providers are configured. All that those manage is a user. */
  hosts?: PathsByType;
}>;

/** Two objects of the type can exist at once if they differ in one of `by`, and share none of `exclusive`. */
export type Naming = Readonly<{
  types: Types;
  by: readonly AttributePath[];
  exclusive?: readonly AttributePath[];
  /** As `exclusive`, but the cloud picks a free value for one that the plan leaves unknown. */
  assigned?: readonly AttributePath[];
  /** Address ranges, which may not overlap. */
  ranges?: readonly AttributePath[];
  /** An argument that has the provider make up a new name each time. */
  generatedBy?: string;
}>;

/** An attribute that tells an object from another of the same name. `part` picks the piece that counts. */
export type Fingerprint = Readonly<{ types: Types; except?: Types; path: AttributePath; part?: RegExp }>;

export type Ids = Readonly<{
  /** What an id looks like. Other text in `attributes` is a mere name. */
  shape: RegExp;
  attributes: readonly string[];
  /** Types whose id is that of the object which they are attached to. */
  borrowed?: Types;
  /** Computed attributes that point at what holds the object, or at its parts. */
  backReferences?: PathsByType;
  /** The one spelling of an id that has several. Gives nothing for text that is not this cloud's. */
  normalize?: (text: string) => string | undefined;
  /** Matches the ids that lie inside the id that is two segments shorter. */
  nested?: RegExp;
  /** Text that no other object of the type has, in any scope. */
  unique?: (type: string, value: Value) => string | undefined;
  /** Types for which `unique` does not hold, because several of their objects can have one id. */
  repeated?: Types;
}>;

/** Finds the names of what holds an object: by a data source, or in what an import of the object gives. */
export type Holders = Lookup | Readonly<{ importId: string; read: (imported: Value) => string[] }>;

/** For types whose delete may return while something still holds the object. They are read back. */
export type LateDeletes = Readonly<{
  types: Types;
  /** Those that are not read back: their delete waits until they are gone, or rightly leaves something to read. */
  except?: Types;
  holders: (type: string, value: Value) => Holders | undefined;
  hint: (holders: readonly string[]) => string;
}>;

export type Cloud = Readonly<{
  /** The last part of each provider's source address. */
  providers: readonly string[];
  /** False for a provider that calls no service, and whose objects are nothing but their records. */
  remote: boolean;
  dimensions?: readonly Dimension[];
  probes?: ScopeProbes;
  inputs?: ScopeInputs;
  absenceCheck?: AbsenceCheck;
  lateDeletes?: LateDeletes;
  /** Types that read as gone after a failed delete, since the provider erases its own record all the same. */
  erasesRecord?: Readonly<{ types: Types; hint: string }>;
  /** Types whose failed create gives no object, with the words by which it says that there is one. */
  failedCreates?: Readonly<{ types: Types; says: RegExp }>;
  /**
   * Types whose delete takes along all that another provider made in them. An address, a proxy, a machine or a member
   * of a cluster is none, since the data may outlive it.
   */
  servers?: Types;
  /** The settings that say where the service is, as opposed to who signs in. */
  endpoints?: readonly AttributePath[];
  /** The first rule that applies decides. */
  errors?: readonly ErrorRule[];
  /** Its first group finds the code of an error that no rule names. */
  errorCode?: RegExp;
  /** The part of a refusal that names blockers, and an id within it. */
  blockersNamed?: Readonly<{ after: RegExp; id: RegExp }>;
  /** Finds the answers to a delete in the provider's debug log. */
  readLog?: (entry: LogEntry) => LogEvent | undefined;
  /** Where the log does not serve: a provider setting that, when true, has it return each refusal at once. */
  retriesOffBy?: string;
  ids?: Ids;
  naming?: readonly Naming[];
  fingerprints?: readonly Fingerprint[];
  guards?: readonly Guard[];
  /** What lies inside what, what holds what, and how containers are listed. */
  relations?: Relations;
  blockers?: readonly BlockerSearch[];
  /** Arguments that every look-up takes over from the object, where both have them. */
  lookupsInherit?: readonly string[];
  supports?: readonly SupportRule[];
  /** What shields an object's data, and so stays when that is kept. These give no order. */
  safeguards?: readonly SupportRule[];
  /** The spelling under which support rules compare a name, an id and a link. */
  supportKey?: (text: string) => string;
  /** Types whose attribute names an id, under which nothing can be deleted while they exist. */
  locks?: PathsByType;
  /** Rough seconds to create and to delete. They decide only what starts first. */
  seconds?: Readonly<Record<string, readonly [create: number, destroy: number]>>;
  /** Attributes that state a step's duration, such as `30s`. */
  statedDurations?: Readonly<Record<string, Readonly<{ create: string; delete: string }>>>;
  /** How its objects are found outside state. */
  leftovers?: Leftovers;
  /** What objects may leave behind when they go with their cluster. */
  leavesOutside?: readonly Readonly<{ types: Types; what: string }>[];
}>;

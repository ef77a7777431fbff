// The shape of what is known about finding a cloud's objects outside state. docs/reference/leftovers.md gives the rules.
import type { Value } from "../values/value.js";
import type { AttributePath, Lookup, PathsByType, Types } from "./cloud.js";

export type Tags = Readonly<Record<string, string>>;

/** An object that a search says may exist. */
export type Sighting = Readonly<{
  /** The resource types that may import it, to try in turn. With none, it can only be named. */
  types: readonly string[];
  id: string;
  /** Where that is not `id`. */
  importId?: string;
  /** Where only a data source can tell it. */
  importIdFrom?: Lookup;
  /** Its resource identity as JSON, to import by instead. */
  identity?: string;
  /** What it is called, when it has no type. */
  kind?: string;
  /** As the search gave them. A provider may hide some when it reads the object. */
  tags?: Tags;
}>;

type Arguments = Readonly<Record<string, unknown>>;

/** A question to a provider, whose answer is objects. `finds` is their type, or words for several. */
export type Query = Readonly<{ finds: string }> &
  (
    | Readonly<{ kind: "import"; object: Sighting }>
    | Readonly<{ kind: "list"; arguments: Arguments }>
    | Readonly<{
        kind: "data";
        dataSource: string;
        arguments: Arguments;
        /** An argument that takes in turn the last segment of the id of each object that another query finds. */
        forEach?: Readonly<{ argument: string; of: Query }>;
        results: AttributePath;
        /** Gives nothing for an item that is part of another object, or the platform's own. */
        sight: (item: Value) => Sighting | undefined;
      }>
  );

/** What an object of the stack, the owner, may leave behind. */
export type Trail = Readonly<{
  from: Types;
  /** `derived`: the service names it after the owner. `made`: the owner made it, and it holds data. */
  evidence: "derived" | "made" | "cluster" | "inside";
  /** The owner's attributes that `queries` reads. They stay in state when the owner has gone. */
  reads: readonly AttributePath[];
  queries: (owner: Value) => readonly Query[];
  /** Checks the tags of what was found, since a filter may match loosely. */
  confirms?: (tags: Tags, owner: Value) => boolean;
  /** The owner's delete would take along what is inside, so the guard for foreign contents names what is not swept. */
  takesAlong?: boolean;
}>;

/** Tests of an object, by resource type. */
export type TestsByType = Readonly<Record<string, (value: Value) => boolean>>;

export type Leftovers = Readonly<{
  /** Every type that a query can give. */
  types: readonly string[];
  /** What no query looks for, which every report of a search then says. */
  neverSearched?: Readonly<{ what: string; why: string }>;
  tagsOf: (value: Value) => Tags;
  /** A provider setting that keeps some tags from being seen. */
  tagsHiddenBy?: string;
  /** Finds what has all the tags. */
  byTags: (tags: Tags) => readonly Query[];
  trails: readonly Trail[];
  /** How to find the object of a record again, from the attributes in `reads`. Nothing if its id is never given out twice. */
  again?: Readonly<{ reads: readonly AttributePath[]; locate: (type: string, value: Value) => Sighting | undefined }>;
  /** The object that a create would have made, where its arguments give its id. */
  madeBy?: (type: string, planned: Value, place: Tags) => Sighting | undefined;
  /** Finds the objects of a type that the provider cannot list, among them any with the planned tags. */
  ofType?: (type: string, planned: Value) => Query | undefined;
  /** The error by which an import says that there is no such object. */
  gone: RegExp;
  /** Texts of which two records share one when they are of one object, whatever their types. Ids are added to them. */
  names?: (type: string, value: Value) => readonly string[];
  /** The names of the final snapshots that the object's delete takes. */
  finalSnapshots?: (type: string, value: Value) => readonly string[];
  /** What a snapshot was taken of. */
  snapshotOf?: (type: string, value: Value) => Sighting | undefined;
  /** Attributes that give the ids of what comes and goes with the object. */
  parts?: PathsByType;
  /** Whether an object comes and goes with another, or is the platform's own. */
  isPart?: TestsByType;
  /** Whether nothing uses an object. Inside a container, any other is only named. */
  isIdle: TestsByType;
  /** Idle types that all else in their container may rely on, such as a route table. */
  shared?: Types;
  running: Types;
  holdingData: Types;
  /** The keys of tags by which something says that it manages an object. */
  claims: RegExp;
  /** Arguments that an import leaves unset, where that would make the delete harsher than the provider's default. */
  importDefaults?: Readonly<Record<string, Arguments>>;
  /** What tells this scope from others, where the cloud's dimensions do not. */
  place?: Readonly<Record<string, Lookup>>;
  /** Who is signed in. */
  caller?: Lookup;
}>;

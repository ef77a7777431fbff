// The shape of what is known about how a service's objects bear on each other. docs/reference/contents.md gives the rules.
import type { Value } from "../values/value.js";
import type { AttributePath, PathsByType, Types } from "./cloud.js";

/** Two objects are related when one side of a rule gives a key for the one that the other side gives for the other. */
export type Keys = (type: string, value: Value) => readonly string[];

/** A container's delete takes its contents along, or is refused while it has any. */
export type Containment = Readonly<{
  /** What the container is called, such as `namespace`. */
  noun: string;
  containers: Keys;
  contents: Keys;
  /** Contents that shield the container's data. They stay as long as it does, and go with it. */
  shields?: Types;
  /** The refusal of contents that cannot go alone. They then go with their container. */
  cannotGoAlone?: RegExp;
  /**
   * The container's update sends its contents as it last saw them, and so brings a deleted one back. An update that
   * takes something out at one of `unlessShrinks` needs the contents gone first.
   */
  rewritten?: Readonly<{ unlessShrinks: readonly AttributePath[] }>;
}>;

/** The delete of what is held cannot finish until its holders are gone, or have let go. */
export type Holding = Readonly<{ how: string; holders: Keys; held: Keys }>;

/** Supporters outlast their users, and all that is managed through a provider that is set up from one of the hosts. */
export type Supporting = Readonly<{ how: string; supporters: Keys; users?: Keys; hosts?: Keys }>;

/** A refused delete may pass once the freers, which its error points to, are deleted or updated. */
export type Freeing = Readonly<{
  how: string;
  pointsTo: (type: string, error: string) => readonly string[];
  freers: Keys;
  /** A freer is only a rule, and holds no data. So its update may do as well, and it need wait for nothing. */
  holdsNoData?: boolean;
}>;

/** Objects that share something, so that the delete of one undoes part of another. */
export type Overlap = Readonly<{ undoes: Keys; needs: Keys }>;

/** Something that a listing found. */
export type Item = Readonly<{
  /** As `names` gives it. */
  name: string;
  /** Further names, by which other items say that they belong to it. */
  aliases?: readonly string[];
  /** It is ours if one of these is. */
  belongsTo?: readonly string[];
  /** It is ours if each of these is ours, or gone. The query looks one up. */
  owners?: readonly Readonly<{ names: readonly string[]; query: Query }>[];
  /** Nobody loses it: the platform put it there, or its delete has begun. */
  isExempt?: boolean;
  /** What keeps it from going, such as a finalizer. */
  heldBy?: string;
  /**
   * For a result that came without its name, where `name` only describes it. The query lists those like it again,
   * without the ones that have these names.
   */
  without?: (names: readonly string[]) => Query;
}>;

/** How to find the service's own answer to a query in the provider's log. */
export type LoggedAnswer = Readonly<{
  /** Has the provider log its answers. The same for all of one provider's queries. */
  env: Readonly<Record<string, string>>;
  /** The field of an entry that holds an answer, as JSON. */
  field: string;
  /** Nothing for the answer to another request. An answer may hold secrets, so keep only names and owners. */
  read: (answer: Value) => readonly Item[] | undefined;
}>;

/** A question to one of the provider's data sources. Each result is an item, or leads to further questions. */
export type Query = Readonly<{
  dataSource: string;
  arguments: Readonly<Record<string, unknown>>;
  results: AttributePath;
  read: (result: Value) => readonly (Item | Query)[];
  /** The error that means that there is nothing to list. */
  none?: RegExp;
  /** Used only when results come without their names. */
  logged?: LoggedAnswer;
}>;

/** How to find what a container holds, where the cloud would delete that with it. */
export type Inventory = Readonly<{
  applies: (type: string, value: Value) => boolean;
  queries: (container: Value) => readonly Query[];
  /** Questions that say why its delete does not finish, where no listed item does. */
  explains?: (container: Value) => readonly Query[];
  /**
   * The listing cannot tell what will go with the stack's own objects. So strangers only get a warning in the plan,
   * and stop the container's delete if they are still there when its turn comes.
   */
  judgedLast?: boolean;
  /** An argument that declares items inside the container's own block, and the path of their names. */
  inline?: Readonly<{ argument: string; names: AttributePath }>;
  /** Where the provider can only count the items: each object of these types in the container explains one. */
  counted?: Readonly<{ types: Types; what: string }>;
}>;

/** An error by which a provider says that what an object needs in order to exist is gone. */
export type Vanishing = Readonly<{ types: Types; error: RegExp }> &
  (
    | Readonly<{
        /** The object is gone if these finish and find nothing. With none, the error proves nothing. */
        unlessFound: (value: Value) => readonly Query[];
      }>
    | Readonly<{
        /** The error's first group names one member of this set. The object is gone when all of them are. */
        partOf: string;
      }>
  );

/** Providers that reach one service share one of these. */
export type Relations = Readonly<{
  /** Equal for two providers' settings when they reach the same service. Not needed where keys tell services apart. */
  serviceOf?: (settings: Value) => string;
  /** What the service calls the object. No two objects have one name at once. */
  names?: Keys;
  /** The names of its parts, and further names by which listed items say that they belong to it. */
  aliases?: Keys;
  /** Where `names` is not known before a create: the arguments that, with `name`, say where the object is. */
  namedWithin?: readonly AttributePath[];
  /** The argument that stands for `name` in these types. */
  namedBy?: PathsByType;
  /** The one spelling of a name that has several. */
  normalize?: (name: string) => string;
  contains?: readonly Containment[];
  holds?: readonly Holding[];
  supports?: readonly Supporting[];
  frees?: readonly Freeing[];
  overlap?: Overlap;
  inventories?: readonly Inventory[];
  vanishings?: readonly Vanishing[];
}>;

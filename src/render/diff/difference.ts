import type { Value } from "../../values/value.js";
import type { Style } from "../text.js";

export type DiffStyle = Style &
  Readonly<{
    showSensitive?: boolean;
    /** Gives each object of a destroy one line. */
    short?: boolean;
  }>;

export type Verb = "keep" | "add" | "remove" | "change";

export type Entry = Readonly<{ name: string; difference: Difference }>;

/** `label` is the key of a block in a map. */
export type NestedBlock = Readonly<{ name: string; label?: string; difference: Difference }>;

export type Shape =
  /** Numbers, booleans, one-line strings and explicit nulls. */
  | Readonly<{ kind: "scalar"; before?: Value; after?: Value }>
  | Readonly<{ kind: "lines"; lines: readonly Readonly<{ verb: Verb; text: string }>[] }>
  /** A string that holds JSON. `respaced`: the text changed, and its meaning did not. */
  | Readonly<{ kind: "json"; decoded: Difference; respaced: boolean }>
  | Readonly<{ kind: "hidden"; label: string; note?: string }>
  | Readonly<{ kind: "unknown"; before?: Difference }>
  /** The two sides are not alike enough to be compared part by part. */
  | Readonly<{ kind: "swap"; before: Difference; after: Difference }>
  /** `showsNull`: an entry that is removed alone is followed by `-> null`. */
  | Readonly<{ kind: "object" | "map"; entries: readonly Entry[]; showsNull: boolean }>
  | Readonly<{ kind: "list" | "set"; items: readonly Difference[] }>
  | Readonly<{ kind: "block"; entries: readonly Entry[]; blocks: readonly NestedBlock[] }>;

/** How one value turns into another. Nothing that must stay hidden is in it. */
export type Difference = Readonly<{ verb: Verb; forcesReplacement: boolean; shape: Shape }>;

// What a search for leftovers found, as plain data that holds no secret.
import { compareText } from "../../values/text.js";

/** `of` is the address of the stack's object, or the tags that were typed. */
export type Evidence = Readonly<{
  kind: "alive-again" | "derived" | "made" | "cluster" | "inside" | "create" | "tag";
  of: string;
}>;

/** An object that is alive, is not in state, and belongs to the stack by some evidence. */
export type Leftover = Readonly<{
  /** Its resource type, or what it is called when there is none. */
  type: string;
  id: string;
  provider: string;
  evidence: Evidence;
  /** Why a sweep does not delete it. */
  heldBack?: string;
  /** Set when that is not for want of evidence: a guard keeps it, or rewild has no means to delete it. */
  heldBy?: "guard" | "unreadable";
}>;

/** An object that is alive on purpose, and that no sweep deletes. */
export type KeptObject = Readonly<{
  address: string;
  type: string;
  id?: string;
  why: "let-go" | "skip-destroy" | "final-snapshot";
}>;

/** `failed` is false for a known limit, such as a provider that cannot list. Either way nothing is known of it. */
export type NotSearched = Readonly<{ what: string; why: string; failed: boolean }>;

/** The search through one provider configuration. */
export type Searched = Readonly<{
  provider: string;
  /** Such as the account and the region. */
  where: Readonly<Record<string, string>>;
  /** Who was signed in. */
  as?: string;
  /** What was searched to the end. */
  searched: readonly string[];
  notSearched: readonly NotSearched[];
}>;

export type LeftoverReport = Readonly<{
  /** Those that a sweep deleted. */
  swept: readonly Leftover[];
  /** Those that are alive. */
  left: readonly Leftover[];
  kept: readonly KeptObject[];
  searches: readonly Searched[];
  /** False when the run was stopped first, or was told not to search. */
  isSearched: boolean;
}>;

export function describeEvidence({ kind, of }: Evidence): string {
  switch (kind) {
    case "alive-again":
      return `deleted as ${of}, and alive again`;
    case "derived":
      return `its service named it after ${of}`;
    case "made":
      return `made for ${of}`;
    case "cluster":
      return `tagged for the cluster ${of}`;
    case "inside":
      return `inside ${of}`;
    case "create":
      return `it matches the unanswered create of ${of}`;
    case "tag":
      return `tagged ${of}`;
  }
}

export const compareLeftovers = (a: Leftover, b: Leftover): number =>
  compareText(a.type, b.type) || compareText(a.id, b.id) || compareText(a.provider, b.provider);

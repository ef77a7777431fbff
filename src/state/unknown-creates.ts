import { formatInstance, type InstanceAddress } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { warning, withNext, type Diagnostic } from "../base/diagnostic.js";
import { fieldOf, isRecord, textField, textMapField } from "../config/json.js";
import { parseInstanceAddress, parseProviderAddress } from "../lang/parse-address.js";
import { compareText } from "../values/text.js";
import type { StateEdit } from "./edit.js";
import { entriesOf, setEntries, setKeys, type Section, type SectionEdit } from "./sections.js";
import { keyOf, type State } from "./state.js";

/** What a run is about to create. */
export type PlannedCreate = Readonly<{
  address: InstanceAddress;
  /** Missing only when the create comes from a journal of version 1, which has no arguments either. */
  provider?: ProviderAddress;
  /** The attributes that were known beforehand, as JSON data, without those that are null or secret. */
  arguments: Readonly<Record<string, unknown>>;
  /** Set when they lack some that tell the object from others. */
  isVague?: boolean;
  /** Where its provider was signed in, such as the account, if that could be told. */
  place?: Readonly<Record<string, string>>;
}>;

/** A create that may have been sent, and whose answer never reached state. Its object may exist. */
export type UnknownCreate = PlannedCreate &
  Readonly<{
    /** Tells it from other tries at the same address. */
    key: string;
    /** When it was listed, in ISO form. It was sent no earlier. */
    since?: string;
    /** Set when another object had the address then, so that an object there does not account for it. */
    replaces?: boolean;
  }>;

export const UNKNOWN_CREATES: Section<UnknownCreate> = {
  name: "unknown_creates",
  read(data, key) {
    const [address, provider, since] = ["address", "provider", "since"].map((name) => textField(data, name));
    const known = fieldOf(data, "arguments");
    if (address === undefined || !isRecord(known)) return undefined;
    return {
      key,
      address: parseInstanceAddress(address),
      provider: provider === undefined ? undefined : parseProviderAddress(provider),
      arguments: known,
      isVague: fieldOf(data, "vague") === true,
      place: textMapField(data, "place"),
      since,
      replaces: fieldOf(data, "replaces") === true,
    };
  },
  write: (create) => ({
    address: formatInstance(create.address),
    provider: create.provider && formatProvider(create.provider),
    arguments: create.arguments,
    vague: create.isVague || undefined,
    place: create.place,
    since: create.since,
    replaces: create.replaces || undefined,
  }),
};

/** Those of earlier runs. A session's own join them when it closes. */
export function unknownCreates(state: State): UnknownCreate[] {
  return [...entriesOf(state, UNKNOWN_CREATES).values()];
}

/**
 * The runs of which a create was accounted for. A run's journal names its creates again if a stock engine has dropped
 * them, and this tells that from a create that was settled on another machine.
 */
const SETTLED_RUNS: Section<true> = { name: "settled_runs", read: () => true };
const MOST_SETTLED_RUNS = 50;

export function removeCreates(creates: readonly Pick<UnknownCreate, "key">[]): SectionEdit {
  const keys = creates.map(({ key }) => key);
  return setKeys(UNKNOWN_CREATES, keys, undefined);
}

/** The edit for creates that are now accounted for: found, proved absent, or dismissed. */
export function settleCreates(creates: readonly Pick<UnknownCreate, "key">[]): SectionEdit {
  const runs = setKeys(SETTLED_RUNS, creates.map(runOf), true);
  return { entries: [...removeCreates(creates).entries, ...runs.entries] };
}

export function isSettledRun(state: State, run: string): boolean {
  return entriesOf(state, SETTLED_RUNS).has(run);
}

/** A run's name begins with its time. */
export function forgetOldRuns(state: State): SectionEdit {
  const old = [...entriesOf(state, SETTLED_RUNS).keys()].sort().slice(0, -MOST_SETTLED_RUNS);
  return setKeys(SETTLED_RUNS, old, undefined);
}

/** Gives `state` the creates that `from` names, and what it has settled, in place of its own. */
export function copyCreates(from: State, state: State): void {
  for (const { name } of [UNKNOWN_CREATES, SETTLED_RUNS]) {
    const entries = from.sections.get(name);
    if (entries) state.sections.set(name, new Map(entries));
    else state.sections.delete(name);
  }
}

export function addCreates(creates: readonly UnknownCreate[]): SectionEdit {
  return setEntries(
    UNKNOWN_CREATES,
    creates.map((create) => [create.key, create]),
  );
}

export function createKey(address: string, run: string): string {
  return `${run} ${address}`;
}

export function runOf({ key }: Pick<UnknownCreate, "key">): string {
  return key.slice(0, key.indexOf(" "));
}

export function createsOfRun(state: State, run: string): UnknownCreate[] {
  return unknownCreates(state).filter((create) => runOf(create) === run);
}

/** Whether the edit that answers a create brings an object, as opposed to putting back the one that it was to replace. */
export function makesObjectAt({ put = [] }: StateEdit, address: InstanceAddress): boolean {
  const key = formatInstance(address);
  return put.some((object) => keyOf(object) === key);
}

const MOST_ADDRESSES_IN_A_COMMAND = 10;

/** An error for a destroy, which cannot give the all clear, and a warning otherwise. */
export function unknownOutcome(creates: readonly UnknownCreate[], severity: Diagnostic["severity"]): Diagnostic {
  const addresses = [...new Set(creates.map(({ address }) => formatInstance(address)))].sort(compareText);
  const detail =
    "A run was about to create these objects, and state has no answer, so they may exist without being in it:\n\n" +
    `${addresses.map((address) => `  ${address}`).join("\n")}\n\n` +
    "Look for each one, and import or delete it if it exists. An apply makes it again, which may leave a duplicate.";
  const found = { ...warning("create-outcome-unknown", "Creates of unknown outcome", detail), severity };
  const which = addresses.length > MOST_ADDRESSES_IN_A_COMMAND ? ["-all"] : addresses;
  return withNext(found, "Once you know that none exists", "state", "dismiss", ...which);
}

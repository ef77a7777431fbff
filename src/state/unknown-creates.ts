import { formatInstance, type InstanceAddress } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { fieldOf, isRecord, textField } from "../config/json.js";
import { parseInstanceAddress, parseProviderAddress } from "../lang/parse-address.js";
import { entriesOf, setEntries, type Section, type SectionEdit } from "./sections.js";
import type { State } from "./state.js";

/** What a run is about to create. */
export type PlannedCreate = Readonly<{
  address: InstanceAddress;
  /** Missing only when the create comes from a journal of version 1, which has no arguments either. */
  provider?: ProviderAddress;
  /** The attributes that were known beforehand, as JSON data, without those that are null or secret. */
  arguments: Readonly<Record<string, unknown>>;
}>;

/** A create that may have been sent, and whose answer never reached state. Its object may exist. */
export type UnknownCreate = PlannedCreate &
  Readonly<{
    /** Tells it from other tries at the same address. */
    key: string;
    /** When it was listed, in ISO form. It was sent no earlier. */
    since?: string;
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
      since,
    };
  },
  write: (create) => ({
    address: formatInstance(create.address),
    provider: create.provider && formatProvider(create.provider),
    arguments: create.arguments,
    since: create.since,
  }),
};

/** Those of earlier runs. A session's own join them when it closes. */
export function unknownCreates(state: State): UnknownCreate[] {
  return [...entriesOf(state, UNKNOWN_CREATES).values()];
}

/** The edit for creates that are now accounted for: found, proved absent, or dismissed. */
export function settleCreates(creates: readonly Pick<UnknownCreate, "key">[]): SectionEdit {
  return setEntries(
    UNKNOWN_CREATES,
    creates.map(({ key }) => [key, undefined]),
  );
}

export function addCreates(creates: readonly UnknownCreate[]): SectionEdit {
  return setEntries(
    UNKNOWN_CREATES,
    creates.map((create) => [create.key, create]),
  );
}

// Decides, for each object that a lead points at, whether a sweep may delete it. In doubt it is only named.
import type { ProviderSource } from "../../addresses/provider.js";
import { append, groupBy } from "../../base/maps.js";
import { isOneOf, valuesAt } from "../../clouds/attributes.js";
import type { Tags } from "../../clouds/leftovers.js";
import { normalizeId } from "../../clouds/rules/ids.js";
import { heldIds, namesOf, partsOf } from "../../clouds/rules/leftovers.js";
import { fromPlain } from "../../values/plain.js";
import type { Finder } from "./finder.js";
import type { Candidate, Owner } from "./leads.js";
import { digestNames, digestTags, type Spared } from "./traces.js";

/** A candidate, with the provider through which it was found. */
export type Sighted = Candidate & Readonly<{ finder: Finder; place?: Tags }>;

/** One live object, with every lead that points at it. */
export type Judged = Readonly<{
  best: Sighted;
  all: readonly Sighted[];
  names: readonly string[];
  heldBack?: string;
}>;

/** `held` gives the workspace of each object, by `namesOf`. `doubt` says why it may lack some. */
export type HeldElsewhere = Readonly<{ held: ReadonlyMap<string, string>; doubt?: string }>;

export type VerdictRequest = Readonly<{
  spared: readonly Spared[];
  /** The ids of what comes and goes with the objects in state. */
  parts: () => ReadonlySet<string>;
  /** The address of an object that stays in state and holds this id. */
  holderOf: (id: string) => string | undefined;
  heldElsewhere: () => Promise<HeldElsewhere>;
  /** Whether the object is a snapshot that may have been taken as its source was deleted. */
  mayBeFinal: (candidate: Sighted) => Promise<boolean>;
}>;

export const IN_USE = "it is in use";

const sourceOf = ({ finder }: Sighted): ProviderSource => finder.client.address.source;

function namesOfSighted(each: Sighted): string[] {
  const { read, sighting } = each;
  if (read) return namesOf(sourceOf(each), read.type, read.object.value);
  const value = fromPlain({ id: sighting.id });
  return namesOf(sourceOf(each), sighting.types[0] ?? sighting.kind ?? "", value);
}

/** A tag that the stack did not put there, by which someone else shows that the object is theirs. */
function claimOn({ finder, tags, lead }: Sighted): string | undefined {
  const { evidence, owner, trail } = lead;
  const [ours, digests] = [owner?.trace.tags ?? {}, digestTags(tags)];
  const foreign = Object.keys(tags).filter((key) => ours[key] !== digests[key]);
  // A service does not tag what it makes by itself.
  if (evidence.kind === "alive-again" || evidence.kind === "derived") return foreign[0];
  if (evidence.kind === "inside") return Object.keys(tags).find((key) => finder.table.claims.test(key));
  const cluster = fromPlain(owner?.trace.attributes);
  const isOurs = (key: string): boolean => trail?.confirms?.({ [key]: tags[key] ?? "" }, cluster) ?? false;
  return foreign.find((key) => finder.table.claims.test(key) && !isOurs(key));
}

function hidesTags({ table, client }: Finder): boolean {
  const { tagsHiddenBy } = table;
  return tagsHiddenBy !== undefined && valuesAt(client.settings, tagsHiddenBy).some(({ kind }) => kind !== "null");
}

/** Why this lead is not enough to delete the object. */
function objectionTo(each: Sighted): string | undefined {
  const { finder, read, lead, sighting } = each;
  if (lead.doubt !== undefined || !read) return lead.doubt;
  const { kind } = lead.evidence;
  if (kind === "tag" || kind === "create") return undefined;

  const { holdingData, running, isIdle, tagsHiddenBy } = finder.table;
  if (kind === "made" || isOneOf(holdingData, read.type)) return "it may hold data";
  if (isOneOf(running, read.type)) return "it is running";
  const claim = claimOn(each);
  if (claim !== undefined) return `something else claims it, by the tag ${claim}`;
  if (kind === "inside" && !sighting.tags && hidesTags(finder)) return `${tagsHiddenBy} may hide a claim on it`;
  const idle = isIdle[read.type]?.(read.object.value);
  if (idle === false) return IN_USE;
  return idle === undefined && kind === "inside" ? "it may be in use" : undefined;
}

/** The same object can be found by several leads, and through several providers that are signed in to one place. */
function judgeLeads(sighted: readonly Sighted[]): Judged[] {
  const sameObject = (each: Sighted): string => JSON.stringify([each.place, namesOfSighted(each)[0] ?? each.sighting]);
  return [...groupBy(sighted, sameObject).values()].flatMap((all) => {
    const best = all.find((each) => each.read && objectionTo(each) === undefined);
    const [first] = all;
    if (!first) return [];
    const names = namesOfSighted(best ?? first);
    return best ? { best, all, names } : { best: first, all, names, heldBack: objectionTo(first) };
  });
}

const isTyped = ({ all }: Judged): boolean => all.some(({ lead }) => lead.evidence.kind === "tag");

function idsOf({ best }: Judged, pick: typeof heldIds): string[] {
  return best.read ? pick(sourceOf(best), best.read.type, best.read.object.value) : [];
}

function isPart({ best: { finder, read } }: Judged): boolean {
  return read !== undefined && (finder.table.isPart?.[read.type]?.(read.object.value) ?? false);
}

/** What is left keeps what it holds, and the fittings of the containers that it is in. */
function spreadHolds(judged: readonly Judged[]): Judged[] {
  const byName = new Map(judged.flatMap((each) => each.names.map((name) => [name, each] as const)));
  const containersOf = ({ all }: Judged): Owner[] =>
    all.flatMap(({ lead }) => (lead.evidence.kind === "inside" && lead.owner ? [lead.owner] : []));
  const shared = new Map<Owner, Judged[]>();
  for (const each of judged) {
    const { finder, read, lead } = each.best;
    if (lead.evidence.kind !== "inside" || !read || !isOneOf(finder.table.shared, read.type)) continue;
    for (const container of containersOf(each)) append(shared, container, each);
  }

  const reasons = new Map<Judged, string>();
  const left = judged.filter(({ heldBack }) => heldBack !== undefined);
  for (const holder of left) {
    const held = idsOf(holder, heldIds).flatMap((id) => byName.get(id) ?? []);
    const fittings = containersOf(holder).flatMap((container) => {
      const inside = shared.get(container) ?? [];
      shared.delete(container);
      return inside;
    });
    for (const each of [...held, ...fittings]) {
      if (each.heldBack !== undefined || reasons.has(each) || isTyped(each)) continue;
      reasons.set(each, `${holder.best.sighting.id} may need it`);
      left.push(each);
    }
  }
  return judged.map((each) => ({ ...each, heldBack: reasons.get(each) ?? each.heldBack }));
}

/** Gives the leftovers. What is spared, or is part of another object, is none. */
export async function judge(sighted: readonly Sighted[], request: VerdictRequest): Promise<Judged[]> {
  const judged = judgeLeads(sighted);
  if (judged.length === 0) return [];
  const namesIn = (spared: readonly Spared[]): Set<string> => new Set(spared.flatMap(({ names }) => names));
  const kept = namesIn(request.spared.filter(({ why }) => why !== "read"));
  const onlyRead = namesIn(request.spared.filter(({ why }) => why === "read"));
  const parts = new Set([...request.parts(), ...judged.flatMap((each) => idsOf(each, partsOf))]);

  const isLeftover = (each: Judged): boolean => {
    const digests = digestNames(each.names);
    if (digests.some((name) => kept.has(name) || (onlyRead.has(name) && !isTyped(each)))) return false;
    return !isPart(each) && ![normalizeId(each.best.sighting.id), ...each.names].some((name) => parts.has(name));
  };
  const withHolds = async (each: Judged): Promise<Judged> => {
    const [holder] = each.names.flatMap((name) => request.holderOf(name) ?? []);
    if (holder !== undefined) return { ...each, heldBack: `${holder} stays, and uses it` };
    const isAtRisk = each.heldBack === undefined && !isTyped(each);
    const elsewhere = isAtRisk ? await request.heldElsewhere() : undefined;
    const [workspace] = each.names.flatMap((name) => elsewhere?.held.get(name) ?? []);
    if (workspace !== undefined) return { ...each, heldBack: `the workspace ${workspace} has it in its state` };
    if (elsewhere?.doubt) return { ...each, heldBack: elsewhere.doubt };
    const mayBeFinal = each.heldBack === undefined && (await request.mayBeFinal(each.best));
    return mayBeFinal ? { ...each, heldBack: "its source is gone, so it may be a final snapshot" } : each;
  };
  return spreadHolds(await Promise.all(judged.filter(isLeftover).map(withHolds)));
}

// The edges that the tables' relations give: what lies inside what, what holds what, and what takes whose name.
import { formatProvider } from "../addresses/provider.js";
import { textsAt } from "../clouds/attributes.js";
import type { Containment } from "../clouds/relations.js";
import { byRelations, keysOf, match, takenName, type Relatable } from "../clouds/rules/relations.js";
import type { IndexedObject } from "../plan/objects.js";
import type { Change } from "../plan/plan.js";
import { asPlanned, containments, holdings, shieldedBy } from "../plan/relations.js";
import { goesLast, type GraphBuilder, type Parts } from "./builder.js";
import type { Reason } from "./graph.js";

type Side = Relatable & Readonly<{ parts: Parts }>;

const sideParts = (sides: readonly Side[]): Parts[] => sides.map(({ parts }) => parts);

/** Call it before the stated edges are added, since it says whose recorded order gives way. */
export function addRelatedEdges(builder: GraphBuilder, priors: readonly IndexedObject[]): void {
  const fresh = builder.parts.flatMap((parts): Side[] =>
    parts.make && parts.make.kind !== "read" ? [{ ...asPlanned(parts.change), parts }] : [],
  );
  addContainment(builder, priors);
  addHolding(builder, priors);
  if (fresh.length === 0) return;
  const old = priors.flatMap((prior): Side[] => {
    const parts = builder.parts[prior.position];
    return parts?.drop?.kind === "delete" ? [{ ...prior, parts }] : [];
  });
  addNewContainment(builder, fresh);
  addTakenNames(builder, old, fresh);
  addOverlaps(builder, old, fresh);
}

function bringsBack({ rewritten }: Containment, { before, after }: Change): boolean {
  const shrinks = (path: string): boolean => {
    const kept = new Set(textsAt(after, path));
    return textsAt(before, path).some((text) => !kept.has(text));
  };
  return rewritten !== undefined && !rewritten.unlessShrinks.some(shrinks);
}

function madeInside({ noun }: Containment): Reason {
  return { kind: "contains", how: `a ${noun} is made before what lies in it` };
}

function addContainment(builder: GraphBuilder, priors: readonly IndexedObject[]): void {
  for (const group of containments(priors)) {
    const { rule } = group;
    const containers = builder.partsOf(group.containers);
    const shields = new Set(group.contents.filter((content) => shieldedBy(group, content)));
    const contents = builder.partsOf(group.contents.filter((content) => !shields.has(content)));
    builder.outweigh(contents, containers, {
      kind: "contains",
      how: `it lies in that ${rule.noun}`,
      mayGoAlong: rule.cannotGoAlone !== undefined,
    });
    builder.outweigh(containers, builder.partsOf([...shields]), {
      kind: "goes-with",
      how: `it shields the ${rule.noun}'s data, and goes with the ${rule.noun}`,
    });

    // Where a container's key is its id, the new value does not show what lies in it.
    const replaced = containers.filter(({ change }) => change.action === "delete-then-create");
    const remade = builder.partsOf(group.contents).filter(({ change }) => change.action === "delete-then-create");
    builder.join("likely", [replaced, "writes"], [remade, "writes"], madeInside(rule));
    const rewriting = containers.filter(({ change }) => change.action === "update" && bringsBack(rule, change));
    builder.join("lets-go", [rewriting, "updates"], [contents, "deletes"], {
      kind: "rewrites",
      how: `a later update of the ${rule.noun} would bring it back`,
    });
  }
}

function addNewContainment(builder: GraphBuilder, fresh: readonly Side[]): void {
  for (const { rule, containers, contents } of containments(fresh)) {
    const created = sideParts(containers).filter(({ make }) => make?.kind === "create");
    builder.join("likely", [created, "writes"], [sideParts(contents), "writes"], madeInside(rule));
  }
}

function addHolding(builder: GraphBuilder, priors: readonly IndexedObject[]): void {
  for (const { rule, key, anchors, others } of holdings(priors)) {
    const [held, holders] = [builder.partsOf(anchors), builder.partsOf(others)];
    const reason: Reason = { kind: "holds", how: rule.how };
    builder.outweigh(holders, held, reason);
    const lettingGo = holders.filter(
      ({ change }) => change.action === "update" && !keysOf(rule.holders, asPlanned(change)).includes(key),
    );
    builder.join("lets-go", [lettingGo, "updates"], [held, "deletes"], reason);
  }
}

const NAME_IS_TAKEN: Reason = { kind: "same-name", how: "the new object needs its name" };

function addTakenNames(builder: GraphBuilder, old: readonly Side[], fresh: readonly Side[]): void {
  const nameAs = (change: Change, value: Change["before"]): string | undefined =>
    takenName({ ...asPlanned(change), value })?.name;
  // A replacement that keeps its name is ordered by itself.
  const changesName = ({ parts: { change } }: Side): boolean =>
    nameAs(change, change.before) !== nameAs(change, change.after);
  const leaving = old.filter(changesName);
  const coming = fresh.filter(changesName);
  for (const isCertain of [true, false]) {
    const keys = (side: Side): string[] => {
      const taken = takenName(side);
      if (taken?.isCertain !== isCertain) return [];
      // A name that may not be unique is no ground to wait for an object that is meant to go last.
      if (!isCertain && side.value === side.parts.change.before && goesLast(side.parts.change)) return [];
      return [`${formatProvider(side.provider)} ${taken.name}`];
    };
    for (const { anchors, others } of match([leaving, keys], [coming, keys])) {
      const strength = isCertain ? "same-name" : "likely";
      builder.join(strength, [sideParts(anchors), "deletes"], [sideParts(others), "writes"], NAME_IS_TAKEN);
    }
  }
}

const WOULD_UNDO: Reason = { kind: "same-name", how: "the two overlap, so a later delete would undo the new one" };

function addOverlaps(builder: GraphBuilder, old: readonly Side[], fresh: readonly Side[]): void {
  const coming = byRelations(fresh);
  for (const [relations, leaving] of byRelations(old)) {
    const { overlap } = relations;
    const matches = match<Side, Side>(
      [leaving, (side) => keysOf(overlap?.undoes, side)],
      [coming.get(relations) ?? [], (side) => keysOf(overlap?.needs, side)],
    );
    for (const { anchors, others } of matches) {
      builder.join("same-name", [sideParts(anchors), "deletes"], [sideParts(others), "writes"], WOULD_UNDO);
    }
  }
}

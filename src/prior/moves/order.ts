import type { Diagnostics } from "../../base/diagnostic.js";
import { describePlace } from "../../base/source.js";
import { ANY, PatternIndex, type Pattern, type Step } from "./patterns.js";
import { formatPattern, type Move } from "./statements.js";

const isWhole = (move: Move): boolean => move.from.at(-1)?.key === ANY;
const namesOf = (pattern: Pattern): string => pattern.map(({ name }) => name).join(".");
const placeOf = ({ range }: Move): string => (range ? describePlace(range) : "an implied move");

function overlap(a: Pattern, b: Pattern): boolean {
  const agrees = ({ key }: Step, index: number): boolean =>
    key === ANY || b[index]?.key === ANY || b[index]?.key === key;
  return namesOf(a) === namesOf(b) && a.every(agrees);
}

/** Reports moves that go nowhere, and pairs that share a source or a destination. */
export function checkMoves(moves: readonly Move[], diagnostics: Diagnostics): void {
  const earlier = { from: new PatternIndex<Move>(), to: new PatternIndex<Move>() };
  for (const move of moves) {
    const rival = (shared: "from" | "to", differing: "from" | "to"): Move | undefined =>
      earlier[shared]
        .find(move[shared])
        .same.find((other) => isWhole(other) === isWhole(move) && !overlap(other[differing], move[differing]));
    const [from, to] = [formatPattern(move.from), formatPattern(move.to)];
    const ambiguous = (detail: string): void =>
      diagnostics.error("invalid-move", "Ambiguous move statements", detail, move.range);
    const [sameSource, sameDestination] = [rival("from", "to"), rival("to", "from")];
    if (from === to) {
      diagnostics.error(
        "invalid-move",
        "Redundant move statement",
        `This moves ${from} to where it already is.`,
        move.range,
      );
    } else if (sameSource) {
      ambiguous(`${from} cannot move both to ${to} and to ${formatPattern(sameSource.to)} (${placeOf(sameSource)}).`);
    } else if (sameDestination) {
      const other = `${formatPattern(sameDestination.from)} (${placeOf(sameDestination)})`;
      ambiguous(`${from} and ${other} cannot both move to ${to}.`);
    }
    earlier.from.add(move.from, move);
    earlier.to.add(move.to, move);
  }
}

/** For each move, those that must wait for it. */
function followersOf(moves: readonly Move[]): Map<Move, Set<Move>> {
  const sources = new PatternIndex<Move>();
  const destinations = new PatternIndex<Move>();
  const followers = new Map<Move, Set<Move>>();
  for (const move of moves) {
    sources.add(move.from, move);
    destinations.add(move.to, move);
    followers.set(move, new Set());
  }
  const order = (first: Move, next: Move): void => {
    if (first !== next) followers.get(first)?.add(next);
  };
  for (const move of moves) {
    for (const earlier of destinations.find(move.from).same) order(earlier, move);
    const wholesAround = (index: PatternIndex<Move>, end: Pattern): Move[] => {
      const { same, around } = index.find(end);
      return isWhole(move) ? around : around.concat(same.filter(isWhole));
    };
    for (const end of [move.from, move.to]) {
      // What happens inside a module happens after it arrives, and before it leaves.
      const arrivals = new Set(wholesAround(destinations, end));
      for (const arrival of arrivals) order(arrival, move);
      for (const departure of wholesAround(sources, end)) {
        // A module that only changes its key does both at once.
        if (!arrivals.has(departure) || namesOf(departure.from) !== namesOf(departure.to)) order(move, departure);
      }
    }
  }
  return followers;
}

/** In the order in which they apply. Empty, after an error, when they form a cycle. */
export function orderMoves(moves: readonly Move[], diagnostics: Diagnostics): Move[] {
  const followers = followersOf(moves);
  const waits = new Map(moves.map((move) => [move, 0]));
  for (const all of followers.values()) for (const next of all) waits.set(next, (waits.get(next) ?? 0) + 1);
  const ordered = moves.filter((move) => waits.get(move) === 0);
  for (const move of ordered) {
    for (const next of followers.get(move) ?? []) {
      const left = (waits.get(next) ?? 0) - 1;
      waits.set(next, left);
      if (left === 0) ordered.push(next);
    }
  }
  if (ordered.length === moves.length) return ordered;
  const stuck = moves.filter((move) => waits.get(move) !== 0);
  const lines = stuck.map((move) => `  ${formatPattern(move.from)} to ${formatPattern(move.to)} (${placeOf(move)})`);
  diagnostics.error(
    "invalid-move",
    "Cyclic dependency in move statements",
    `These moves wait for one another, so no final address follows from them:\n\n${lines.join("\n")}`,
    stuck[0]?.range,
  );
  return [];
}

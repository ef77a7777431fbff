import {
  formatKey,
  formatModule,
  formatModulePath,
  formatResourceName,
  within,
  type InstanceAddress,
  type InstanceKey,
} from "../../addresses/instance.js";
import type { Target } from "../../addresses/target.js";
import type { SourceRange } from "../../base/source.js";
import type { ModuleNode, Repetition } from "../../config/model.js";
import { allModules } from "../../config/tree.js";
import { ANY, PatternIndex, type Pattern, type Step } from "./patterns.js";

/** Both ends start at the root. Their first `depth` steps are the same: the module that the move applies in. */
export type Move = Readonly<{
  from: Pattern;
  to: Pattern;
  depth: number;
  /** Missing for a move that adding or dropping `count` implies. */
  range?: SourceRange;
}>;

export function stepsOf({ module, resource, key }: Target): Step[] {
  const steps: Step[] = module.map((step) => ({ name: `module.${step.name}`, key: step.key }));
  return resource ? [...steps, { name: formatResourceName(resource), key, resource }] : steps;
}

export function stepsOfInstance({ module, mode, type, name, key }: InstanceAddress): Step[] {
  return stepsOf({ module, resource: { mode, type, name }, key });
}

export function formatPattern(pattern: Pattern): string {
  return pattern.map(({ name, key }) => name + (key === ANY ? "" : formatKey(key))).join(".");
}

function withLastKey(pattern: Pattern, key: Step["key"]): Pattern {
  return pattern.map((step, index) => (index === pattern.length - 1 ? { ...step, key } : step));
}

export function explicitMoves(root: ModuleNode): Move[] {
  return [...allModules(root)].flatMap(({ path, module }) =>
    module.moved.map(({ from, to, range }): Move => {
      const base = path.map((name): Step => ({ name: `module.${name}`, key: ANY }));
      const ends = [stepsOf(from), stepsOf(to)] as const;
      // With a key on neither end, all instances move and keep their keys.
      const whole = ends.every((end) => end.at(-1)?.key === undefined);
      const complete = (end: Pattern): Pattern => [...base, ...(whole ? withLastKey(end, ANY) : end)];
      return { from: complete(ends[0]), to: complete(ends[1]), depth: base.length, range };
    }),
  );
}

/** Whether the instance with this key changes between `[0]` and no key. */
function isRekeyed(key: InstanceKey, declared: Readonly<{ repetition?: Repetition }> | undefined): boolean {
  if (!declared) return false;
  const kind = declared.repetition?.kind;
  return kind === "count" ? key === undefined : key === 0 && kind !== "for_each";
}

/** The moves between `x` and `x[0]`, for whatever no explicit move names. */
export function impliedMoves(
  root: ModuleNode,
  addresses: Iterable<InstanceAddress>,
  explicit: readonly Move[],
): Move[] {
  const named = new PatternIndex<Move>();
  for (const move of explicit) for (const end of [move.from, move.to]) named.add(end, move);
  const moves = new Map<string, Move | undefined>();
  const imply = (name: string, from: Pattern): void => {
    if (moves.has(name)) return;
    const last = from.at(-1);
    const to = withLastKey(from, last?.key === 0 ? undefined : 0);
    const isNamed = named.find(last?.resource ? withLastKey(from, ANY) : from).same.length > 0;
    moves.set(name, isNamed ? undefined : { from, to, depth: from.length - 1 });
  };
  for (const address of addresses) {
    let node: ModuleNode | undefined = root;
    for (const [index, { name, key }] of address.module.entries()) {
      if (isRekeyed(key, node?.module.calls.get(name))) {
        const module = address.module.slice(0, index + 1);
        imply(formatModule(module), stepsOf({ module }));
      }
      node = node?.children.get(name);
    }
    if (address.key !== undefined && address.key !== 0) continue;
    const name = formatResourceName(address);
    if (isRekeyed(address.key, node?.module.resources.get(name))) {
      imply(within(formatModule(address.module), name), stepsOfInstance(address));
    }
  }
  return [...moves.values()].filter((move) => move !== undefined);
}

/** Every resource and module call that the configuration declares, as patterns spell them without keys. */
export function declaredNames(root: ModuleNode): Set<string> {
  return new Set(
    [...allModules(root)].flatMap(({ path, module }) =>
      [...module.resources.keys(), ...[...module.calls.keys()].map((name) => `module.${name}`)].map((name) =>
        within(formatModulePath(path), name),
      ),
    ),
  );
}

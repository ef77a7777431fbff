// The resources that a declaration depends on, through any number of others.
import type { ProviderAddress } from "../addresses/provider.js";
import { components, reachable } from "../base/graphs.js";
import { getOrCreate } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import { callName, type ConfigGraph, type ConfigNode, type Hop } from "./graph.js";

/** A resource that another's configuration refers to, directly or not. */
export type Need = Readonly<{
  /** As configured, such as `module.a.aws_vpc.main`. */
  resource: string;
  /** Only its instances that share this many leading module steps with the dependant are meant. */
  depth: number;
  /** The reference in the dependant's own block that leads there. */
  range?: SourceRange;
}>;

export type ResourceNeed = Need & Readonly<{ node: ConfigNode }>;

const NONE: readonly ResourceNeed[] = [];

export class Dependencies {
  readonly #all = new Map<ConfigNode, readonly ResourceNeed[]>();
  readonly #stated = new Map<ConfigNode, readonly ResourceNeed[]>();
  readonly #addresses = new Map<ConfigNode, readonly string[]>();
  #createBeforeDestroy: Set<ConfigNode> | undefined;

  constructor(private readonly graph: ConfigGraph) {}

  of(node: ConfigNode): readonly ResourceNeed[] {
    const known = this.#all.get(node);
    if (known) return known;
    const unsolved = (from: ConfigNode): ConfigNode[] =>
      this.graph.hops(from).flatMap(({ to }) => (this.#all.has(to) ? [] : to));
    for (const members of components([node], unsolved)) {
      // Only a destroy meets a loop. All in it then need what any of them needs.
      const needs = this.#follow(members.flatMap((member) => this.graph.hops(member)));
      for (const member of members) {
        this.#all.set(member, members.length > 1 ? needs.filter((need) => need.node !== member) : needs);
      }
    }
    return this.#all.get(node) ?? NONE;
  }

  /** What a provider's settings come from. */
  ofProvider(provider: ProviderAddress): readonly ResourceNeed[] {
    const declared = this.graph.providerDeclaration(provider);
    return declared ? this.of(declared.node) : NONE;
  }

  /** What state records as `dependencies`. */
  addresses(node: ConfigNode): readonly string[] {
    return getOrCreate(this.#addresses, node, () =>
      this.of(node)
        .map(({ resource }) => resource)
        .sort(),
    );
  }

  /** What `depends_on` names, in the block itself and in every enclosing module call, and what a destroy's actions use. */
  stated(node: ConfigNode): readonly ResourceNeed[] {
    return getOrCreate(this.#stated, node, () => this.#shallow(this.#statedHops(node)));
  }

  /** The resources whose pending changes put a data source's read off until apply. */
  awaitedByRead(node: ConfigNode): readonly ResourceNeed[] {
    if (node.kind !== "resource") return NONE;
    const { preconditions, postconditions } = node.resource;
    if (preconditions.length + postconditions.length > 0) return this.of(node);
    const direct = this.graph.hops(node).filter(({ to, role }) => to.kind === "resource" && role !== "depends_on");
    // The `depends_on` of an enclosing module reaches further than the block's own: to all behind what it names.
    const inherited = this.#statedHops(node).filter((hop) => !this.graph.hops(node).includes(hop));
    for (const { to } of inherited) this.of(to);
    return [...this.#shallow([...this.#statedHops(node), ...direct]), ...this.#follow(inherited)];
  }

  /** `create_before_destroy` spreads to all that such a resource depends on. */
  createsBeforeDestroy(node: ConfigNode): boolean {
    this.#createBeforeDestroy ??= reachable(
      this.graph.all().filter((one) => one.kind === "resource" && one.resource.createBeforeDestroy),
      (from) => this.graph.hops(from).map(({ to }) => to),
    );
    return this.#createBeforeDestroy.has(node);
  }

  #statedHops(node: ConfigNode): Hop[] {
    const declarations = [node];
    for (let at = node.module; at.parent && at.call; at = at.parent) {
      declarations.push(this.graph.node(at.parent, callName(at.call.name)));
    }
    return declarations.flatMap((from) =>
      this.graph.hops(from).filter(({ role }) => role === "depends_on" || role === "action"),
    );
  }

  /** A hop to a resource gives that one alone; any other gives all the resources behind it. */
  #shallow(hops: readonly Hop[]): readonly ResourceNeed[] {
    for (const { to } of hops) if (to.kind !== "resource") this.of(to);
    return this.#follow(hops, false);
  }

  #follow(hops: readonly Hop[], throughResources = true): readonly ResourceNeed[] {
    const found = new Map<ConfigNode, ResourceNeed>();
    const offer = (need: ResourceNeed): void => {
      const known = found.get(need.node);
      if (!known || need.depth < known.depth) found.set(need.node, need);
      else if (need.range && !known.range) found.set(need.node, { ...known, range: need.range });
    };
    for (const { to, depth, range } of hops) {
      const isResource = to.kind === "resource";
      if (isResource) offer({ node: to, resource: to.address, depth, range });
      if (isResource && !throughResources) continue;
      for (const need of this.#all.get(to) ?? NONE) {
        // Behind a resource the entries are shared, which keeps a long chain small.
        const shared = isResource && need.depth <= depth && !need.range;
        offer(shared ? need : { ...need, depth: Math.min(depth, need.depth), range: isResource ? undefined : range });
      }
    }
    return found.size > 0 ? [...found.values()] : NONE;
  }
}

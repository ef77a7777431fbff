// Random stacks, random edits of them, and their text.
import type { Random } from "../world/random.js";

export type Block = Readonly<{
  type: "sim_thing" | "sim_server" | "kube_item" | "bare_item";
  /** Never changes, and starts the name of each of its objects. A block refers only to those before it. */
  name: string;
  /** The names that it has had in the configuration, with today's last. */
  labels: readonly string[];
  count?: number;
  size: number;
  zone: number;
  /** The blocks whose ids its objects hold. */
  holds: readonly string[];
  createBeforeDestroy: boolean;
}>;

/** What a provider takes from a server's block. One that takes only a token has its objects elsewhere, so they outlive it. */
type Setup = Readonly<{ server: string; through: "resource" | "data"; takes: "endpoint" | "token" }> | undefined;

export type Stack = Readonly<{ blocks: readonly Block[]; kube: Setup; bare: Setup; nextName: number }>;

const providerOf = ({ type }: Pick<Block, "type">) => type.split("_")[0]!;
const addressOf = ({ type, labels }: Block) => `${type}.${labels.at(-1)}`;
const randomCount = (random: Random) => random.pick([undefined, undefined, undefined, 0, 1, 2, 3]);

function randomHolds(random: Random, type: Block["type"], earlier: readonly Block[]): string[] {
  const sameProvider = earlier.filter((other) => providerOf(other) === providerOf({ type }));
  return random.some(sameProvider, 0.35).map(({ name }) => name);
}

function withBlock(random: Random, stack: Stack, type: Block["type"]): Stack {
  const name = String.fromCharCode(97 + stack.nextName);
  const block: Block = {
    ...{ type, name, labels: [name], size: 1, zone: 1 },
    count: type === "sim_server" ? undefined : randomCount(random),
    holds: randomHolds(random, type, stack.blocks),
    // Where the name is the id, the old and the new object cannot both exist.
    createBeforeDestroy: providerOf({ type }) === "sim" && random.chance(0.2),
  };
  return { ...stack, blocks: [...stack.blocks, block], nextName: stack.nextName + 1 };
}

const withItem = (random: Random, stack: Stack) =>
  withBlock(random, stack, random.pick(["sim_thing", "sim_thing", "kube_item", "kube_item", "bare_item"]));

export function randomStack(random: Random): Stack {
  let stack: Stack = { blocks: [], kube: undefined, bare: undefined, nextName: 0 };
  if (random.chance(0.3)) stack = withBlock(random, stack, "sim_thing");
  for (const provider of ["kube", "bare"]) {
    if (random.chance(0.35)) continue;
    if (stack.blocks.at(-1)?.type !== "sim_server" || random.chance(0.5))
      stack = withBlock(random, stack, "sim_server");
    const through = random.pick(["resource", "data", "data"]);
    const takes = random.pick(["endpoint", "token"]);
    stack = { ...stack, [provider]: { server: stack.blocks.at(-1)!.name, through, takes } };
  }
  for (let left = 1 + random.below(4); left > 0; left--) stack = withItem(random, stack);
  return stack;
}

type Edit = (block: Block, random: Random, earlier: readonly Block[]) => Partial<Block> | "remove";

const EDITS: readonly Edit[] = [
  ({ size }) => ({ size: size + 1 }),
  ({ zone }) => ({ zone: zone + 1 }),
  ({ name, labels }) => ({ labels: [...labels, `${name}_${labels.length}`] }),
  ({ type }, random) => (type === "sim_server" ? {} : { count: randomCount(random) }),
  ({ type }, random, earlier) => ({ holds: randomHolds(random, type, earlier) }),
  ({ type }) => (type === "sim_server" ? {} : "remove"),
];

export function edited(random: Random, stack: Stack): Stack {
  const blocks: Block[] = [];
  for (const old of stack.blocks) {
    const changes = random.some(EDITS, 0.14).map((edit) => edit(old, random, blocks));
    if (changes.includes("remove")) continue;
    const block: Block = Object.assign({ ...old }, ...changes);
    blocks.push({ ...block, holds: block.holds.filter((held) => blocks.some(({ name }) => name === held)) });
  }
  return random.chance(0.4) ? withItem(random, { ...stack, blocks }) : { ...stack, blocks };
}

/** The objects that the stack asks for. */
export function instancesOf({ blocks }: Stack) {
  return blocks.flatMap((block) =>
    Array.from({ length: block.count ?? 1 }, (_, index) => ({
      block,
      name: `${block.name}${index}`,
      address: block.count === undefined ? addressOf(block) : `${addressOf(block)}[${index}]`,
    })),
  );
}

export function textOf(stack: Stack): string {
  const named = (wanted: string) => stack.blocks.find(({ name }) => name === wanted)!;

  function resource(block: Block): string[] {
    const { type, name, labels, count, size, zone, holds, createBeforeDestroy } = block;
    return [
      `resource "${type}" "${labels.at(-1)}" {`,
      ...(count === undefined ? [`  name = "${name}0"`] : [`  count = ${count}`, `  name = "${name}\${count.index}"`]),
      `  size = ${size}`,
      `  zone = "${zone}"`,
      ...(holds.length > 0 ? [`  holds = flatten([${holds.map((held) => `${addressOf(named(held))}[*].id`)}])`] : []),
      ...(createBeforeDestroy ? ["  lifecycle { create_before_destroy = true }"] : []),
      "}",
      ...labels.slice(1).map((to, at) => `moved {\n  from = ${type}.${labels[at]}\n  to = ${type}.${to}\n}`),
    ];
  }

  function provider(name: "kube" | "bare", endpointSetting: string): string[] {
    const setup = stack[name];
    if (!setup) return [];
    const setting = setup.takes === "token" ? "token" : endpointSetting;
    const server = addressOf(named(setup.server));
    if (setup.through === "resource") return [`provider "${name}" { ${setting} = ${server}.endpoint }`];
    return [
      `data "sim_server" "${name}" { id = ${server}.id }`,
      `provider "${name}" { ${setting} = data.sim_server.${name}.endpoint }`,
    ];
  }

  const output = `output "ids" { value = [${stack.blocks.map((block) => `${addressOf(block)}[*].uid`)}] }`;
  return [
    ...provider("kube", "host"),
    ...provider("bare", "endpoint"),
    ...stack.blocks.flatMap(resource),
    output,
    "",
  ].join("\n");
}

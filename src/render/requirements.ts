import type { ProviderSource } from "../addresses/provider.js";
import type { CalledModule } from "../commands/setup/modules.js";
import type { ModuleRequirements } from "../commands/setup/providers.js";
import { printable } from "./text.js";

function joined(subtrees: readonly (readonly string[])[]): string[] {
  return subtrees.flatMap((lines, index) => {
    const [first, rest] = index === subtrees.length - 1 ? ["└── ", "    "] : ["├── ", "│   "];
    return lines.map((line, at) => (at === 0 ? first : rest) + line);
  });
}

function branches({ providers, children }: ModuleRequirements): string[] {
  return joined([
    ...providers.map(({ source, constraints }) => [`provider[${source}] ${constraints}`.trim()]),
    ...children.map((child) => [`module.${child.name}`, ...branches(child)]),
  ]);
}

function moduleBranches(modules: readonly CalledModule[]): string[] {
  return joined(
    modules.map(({ name, source, version = "", children }) => [
      `"${name}"[${source}] ${version}`.trim(),
      ...moduleBranches(children),
    ]),
  );
}

/** The tree that `modules` prints. */
export function renderModules(modules: readonly CalledModule[]): string {
  return printable(["\nModules declared by configuration:", ".", ...moduleBranches(modules), ""].join("\n"));
}

export function modulesJson(modules: readonly CalledModule[]): string {
  const flat = (one: CalledModule): object[] => [
    { key: one.key, source: one.source, version: one.version ?? "" },
    ...one.children.flatMap(flat),
  ];
  return `${JSON.stringify({ format_version: "1.0", modules: modules.flatMap(flat) })}\n`;
}

/** The tree that `providers` prints. */
export function renderRequirements(root: ModuleRequirements, inState: readonly ProviderSource[]): string {
  const tree = branches(root).map((line) => `${line}\n`);
  const state = inState.map((source) => `    provider[${source}]\n\n`);
  return printable(
    `\nProviders required by configuration:\n.\n${tree.join("")}\n` +
      (state.length > 0 ? `Providers required by state:\n\n${state.join("")}` : ""),
  );
}

import type { ProviderSource } from "../addresses/provider.js";
import type { ModuleRequirements } from "../commands/setup/providers.js";
import { printable } from "./text.js";

function branches({ providers, children }: ModuleRequirements): string[] {
  const subtrees = [
    ...providers.map(({ source, constraints }) => [`provider[${source}] ${constraints}`.trim()]),
    ...children.map((child) => [`module.${child.name}`, ...branches(child)]),
  ];
  return subtrees.flatMap((lines, index) => {
    const [first, rest] = index === subtrees.length - 1 ? ["└── ", "    "] : ["├── ", "│   "];
    return lines.map((line, at) => (at === 0 ? first : rest) + line);
  });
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

// Splits a file into its top-level blocks, and judges the parts that are not one.
import { isError, problem, type Diagnostic } from "../../base/diagnostic.js";
import { textOf, type SourceFile, type SourceRange } from "../../base/source.js";
import { didYouMean } from "../../base/suggest.js";
import type { Block, Body, BodySchema } from "../../hcl/body.js";
import { parseFile } from "../../hcl/parse.js";
import { isQueryFile } from "./lists.js";
import { suspectSwallowed } from "./misplaced.js";
import {
  BACKEND,
  ENCRYPTION,
  MOVED_BLOCK,
  OVERRIDE,
  PROVIDER_SETTINGS,
  REMOVED_BLOCK,
  type ConfigProblems,
} from "./unreadable.js";

const TYPE_AND_NAME = ["type", "name"];
const FILE: BodySchema = {
  blocks: {
    terraform: [],
    language: [],
    provider: ["name"],
    variable: ["name"],
    locals: [],
    output: ["name"],
    module: ["name"],
    resource: TYPE_AND_NAME,
    data: TYPE_AND_NAME,
    ephemeral: TYPE_AND_NAME,
    action: TYPE_AND_NAME,
    moved: [],
    removed: [],
    import: [],
    check: ["name"],
  },
};

const QUERY_FILE: BodySchema = { blocks: { list: TYPE_AND_NAME, provider: ["name"], variable: ["name"], locals: [] } };

/** What a top-level item of this name was meant to hold, when it is not a valid block. */
const VITAL_TYPES = new Map([
  ["backend", BACKEND],
  ["cloud", BACKEND],
  ["encryption", ENCRYPTION],
  ["terraform", BACKEND],
  ["provider", PROVIDER_SETTINGS],
  ["moved", MOVED_BLOCK],
  ["removed", REMOVED_BLOCK],
  ["module", "a module with protections"],
]);

/** Terraform 0.11 took `terraform = { ... }`. */
const ONLY_A_VERSION = /^[^{]*\{\s*required_version\s*=\s*"[^"]*"[\s,]*\}$/;

export function isOverrideFile(name: string): boolean {
  return /(?:^|[/_])override\.(?:tf|tofu)(?:\.json)?$/.test(name);
}

/** Of the names in a directory, the configuration files. A `.tofu` file hides the `.tf` file of the same name. */
export function configFileNames(names: readonly string[]): string[] {
  const all = new Set(names);
  return names.filter(
    (name) =>
      /^[^.].*\.(?:tf|tofu)(?:\.json)?$/.test(name) &&
      !(/\.tf(?:\.json)?$/.test(name) && all.has(name.replace(/\.tf(\.json)?$/, ".tofu$1"))),
  );
}

/** Pairs each range with the first error inside it. Both lists are in the order of the file. */
function withCauses(ranges: readonly SourceRange[], errors: readonly Diagnostic[]): [SourceRange, Diagnostic?][] {
  const startOf = ({ range }: Diagnostic): number => range?.start ?? 0;
  const waiting = errors.toSorted((a, b) => startOf(b) - startOf(a));
  return ranges
    .toSorted((a, b) => a.start - b.start)
    .map((range) => {
      let next = waiting.at(-1);
      for (; next && startOf(next) < range.start; next = waiting.at(-1)) waiting.pop();
      return [range, next && startOf(next) <= range.end ? next : undefined];
    });
}

/** Items that parse but are no known block with the right labels. */
function suspectRejected(body: Body, errors: readonly Diagnostic[], problems: ConfigProblems): void {
  const { attributes, blocks } = body.survey();
  const names = new Map([
    ...[...attributes.values()].map(({ name, range }) => [range, name] as const),
    ...blocks.map(({ type, extent }) => [extent, type] as const),
  ]);
  for (const [range, cause] of withCauses([...names.keys()], errors)) {
    if (!cause) continue;
    problems.suspect(range, cause);
    const name = names.get(range) ?? "";
    const meant = VITAL_TYPES.has(name) ? name : didYouMean(name, Object.keys(FILE.blocks ?? {}));
    if (meant === "terraform" && ONLY_A_VERSION.test(textOf(range))) continue;
    const mightHold = VITAL_TYPES.get(meant ?? "");
    if (mightHold) problems.unreadable.push({ mightHold, cause });
  }
}

export function readTopLevel(file: SourceFile, problems: ConfigProblems): readonly Block[] {
  const errorsSince = (start: number): Diagnostic[] => problems.all.slice(start).filter(isError);
  const beforeParse = problems.all.length;
  const { body, unreadable } = parseFile(file, problems);
  const syntaxErrors = errorsSince(beforeParse);
  const beforeContent = problems.all.length;
  const { blocks } = body.content(isQueryFile(file.name) ? QUERY_FILE : FILE, problems);
  const contentErrors = errorsSince(beforeContent);
  for (const block of blocks) if (!block.damaged) suspectSwallowed(block, problems);

  const [firstError] = [...syntaxErrors, ...contentErrors];
  if (!firstError) return blocks;
  if (isOverrideFile(file.name)) problems.unreadable.push({ mightHold: OVERRIDE, cause: firstError });
  const damaged = new Map(blocks.filter((block) => block.damaged).map((block) => [block.extent.start, block]));
  for (const [range, cause] of withCauses(unreadable, syntaxErrors)) {
    const block = damaged.get(range.start);
    const fallback = problem(
      "syntax-error",
      "Invalid syntax",
      "This part cannot be read, because of an earlier error.",
      range,
    );
    problems.suspect(range, cause ?? fallback, block?.type === "resource" ? block.labels.join(".") : undefined);
  }
  suspectRejected(body, contentErrors, problems);
  return blocks;
}

export function sameText(a: SourceRange, b: SourceRange): boolean {
  return textOf(a).replace(/\s+/g, " ") === textOf(b).replace(/\s+/g, " ");
}

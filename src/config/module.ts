// Turns the files of one directory into declarations.
import { formatActionName } from "../addresses/action.js";
import { formatResourceName, type ResourceMode } from "../addresses/instance.js";
import { configError, Diagnostics, type Diagnostic } from "../base/diagnostic.js";
import { describePlace, type SourceFile } from "../base/source.js";
import type { Block, Body, BodySchema } from "../hcl/body.js";
import { isIdentifier } from "../hcl/scanner.js";
import { readAction } from "./blocks/actions.js";
import {
  blocksAsArguments,
  blocksOf,
  providerKey,
  readConditions,
  readLabel,
  soleBlock,
  type Parts,
} from "./blocks/arguments.js";
import { readCall, type WrittenCall } from "./blocks/calls.js";
import { checkLanguageBlock } from "./blocks/language-block.js";
import { readList } from "./blocks/lists.js";
import { readOutput, readVariable } from "./blocks/named-values.js";
import { providerBlockKey, readProviderBlock } from "./blocks/provider-blocks.js";
import { readImport, readMoved, readRemoved } from "./blocks/refactoring.js";
import { readResource } from "./blocks/resources.js";
import { readTerraformBlocks } from "./blocks/terraform-block.js";
import { isOverrideFile, readTopLevel, sameText } from "./blocks/top-level.js";
import { ConfigProblems, MOVED_BLOCK, PROVIDER_SETTINGS, REMOVED_BLOCK } from "./blocks/unreadable.js";
import type {
  Action,
  Check,
  Local,
  Module,
  Output,
  ProviderBlock,
  ProviderRequirement,
  Resource,
  Variable,
} from "./model.js";
import { impliedSource, isProviderPart } from "./sources/provider-source.js";

export type WrittenModule = Readonly<{
  files: readonly SourceFile[];
  declarations: Omit<Module, "calls">;
  calls: readonly WrittenCall[];
  problems: ConfigProblems;
}>;

type Blocks = Readonly<{ primary: readonly Block[]; overrides: readonly Block[] }>;

/** `ambiguous` is set when a second block of the same name says something else. */
type Group = { parts: [Block, ...Block[]]; ambiguous: boolean };

const MODES = new Map<string, ResourceMode>([
  ["resource", "managed"],
  ["data", "data"],
  ["ephemeral", "ephemeral"],
]);

const DUPLICATES: Readonly<Record<string, string>> = {
  variable: "variable declaration",
  output: "output definition",
  module: "module call",
  provider: "provider configuration",
};

function reportDuplicate(block: Block, first: Pick<Block, "range">, key: string, problems: ConfigProblems): Diagnostic {
  const what = DUPLICATES[block.type] ?? `${block.type} "${block.labels[0]}" configuration`;
  const advice = block.type === "provider" ? "Give one of them another alias." : "Names must differ within a module.";
  const detail = `"${key}" is already declared at ${describePlace(first.range)}. ${advice}`;
  const cause = configError(`Duplicate ${what}`, detail, block.range);
  problems.add(cause);
  return cause;
}

/** Only the first block of a name is read, so what a different one says is lost. */
function suspectDuplicate(block: Block, key: string, cause: Diagnostic, problems: ConfigProblems): void {
  problems.suspect(block.extent, cause, block.type === "resource" ? key : undefined);
  if (block.type === "provider") problems.unreadable.push({ mightHold: PROVIDER_SETTINGS, cause });
}

const CONDITIONS: BodySchema = { blocks: { validation: [], precondition: [], postcondition: [] } };

function conditionsIn({ type, body }: Block): readonly Block[] {
  const blocksIn = (inner: Body, schema: BodySchema): readonly Block[] =>
    inner.partialContent(schema, new Diagnostics()).blocks;
  if (type === "variable" || type === "output") return blocksIn(body, CONDITIONS);
  if (!MODES.has(type)) return [];
  return blocksIn(body, { blocks: { lifecycle: [] } }).flatMap((lifecycle) => blocksIn(lifecycle.body, CONDITIONS));
}

function checkOverride(override: Block, problems: ConfigProblems): void {
  const content = override.body.partialContent({ attributes: ["depends_on"] }, new Diagnostics());
  const dependsOn = content.attributes.get("depends_on");
  if (dependsOn)
    problems.invalid("Unsupported override", "An override file cannot change depends_on.", dependsOn.range);
  for (const block of conditionsIn(override)) {
    problems.invalid(`Can't override ${block.type} blocks`, "Change the condition where it is declared.", block.range);
  }
}

/** The blocks of one type by name, each with its overrides. */
function groupBlocks({ primary, overrides }: Blocks, type: string, problems: ConfigProblems): Map<string, Group> {
  const keyOf = (block: Block): string => (type === "provider" ? providerBlockKey(block) : block.labels.join("."));
  const groups = new Map<string, Group>();
  for (const block of primary) {
    if (block.type !== type) continue;
    const key = keyOf(block);
    const group = groups.get(key);
    if (!group) groups.set(key, { parts: [block], ambiguous: false });
    else {
      const cause = reportDuplicate(block, group.parts[0], key, problems);
      if (sameText(block.extent, group.parts[0].extent)) continue;
      group.ambiguous = true;
      suspectDuplicate(block, key, cause, problems);
    }
  }
  for (const block of overrides) {
    if (block.type !== type) continue;
    const key = keyOf(block);
    const group = groups.get(key);
    checkOverride(block, problems);
    if (group) group.parts.push(block);
    // A default provider is there even when no block says so.
    else if (type === "provider" && !key.includes(".")) groups.set(key, { parts: [block], ambiguous: false });
    else {
      const detail = `An override file can only change what another file declares, and none declares ${type} "${key}".`;
      const cause = configError(`Missing ${type} to override`, detail, block.range);
      problems.add(cause);
      problems.suspect(block.extent, cause, type === "resource" ? key : undefined);
    }
  }
  return groups;
}

function readEach<T>(groups: Map<string, Group>, read: (group: Group) => T | undefined): Map<string, T> {
  const result = new Map<string, T>();
  for (const [key, group] of groups) {
    const item = read(group);
    if (item !== undefined) result.set(key, item);
  }
  return result;
}

/** A value that is in doubt is left out, so that a destroy which needs it stops and does not guess. */
function inDoubt({ parts, ambiguous }: Group): boolean {
  return ambiguous || parts.some((part) => part.damaged);
}

function readLocals({ primary, overrides }: Blocks, problems: ConfigProblems): Map<string, Local> {
  const localsIn = (blocks: readonly Block[]): Local[] =>
    blocks
      .filter(({ type }) => type === "locals")
      .flatMap(({ body }) => [...body.justAttributes(problems).values(), ...blocksAsArguments(body)])
      .map(({ name, expression, range }) => ({ name, value: expression, range }));
  const locals = new Map<string, Local>();
  const ambiguous: string[] = [];
  for (const local of localsIn(primary)) {
    const { name, range } = local;
    const first = locals.get(name);
    if (!isIdentifier(name)) problems.invalid("Invalid local value name", `"${name}" is not a valid name.`, range);
    if (!first) locals.set(name, local);
    else {
      const detail = `"${name}" is already set at ${describePlace(first.range)}. Names must differ within a module.`;
      problems.invalid("Duplicate local value definition", detail, range);
      if (!sameText(range, first.range)) ambiguous.push(name);
    }
  }
  for (const local of localsIn(overrides)) {
    const detail = `An override file can only change a local value that exists, and "${local.name}" does not.`;
    if (locals.has(local.name)) locals.set(local.name, local);
    else problems.invalid("Missing base local value definition to override", detail, local.range);
  }
  for (const name of ambiguous) locals.delete(name);
  return locals;
}

function readResources(blocks: Blocks, problems: ConfigProblems): Map<string, Resource> {
  const resources = new Map<string, Resource>();
  for (const [type, mode] of MODES) {
    for (const group of groupBlocks(blocks, type, problems).values()) {
      const resource = readResource(group.parts, mode, problems);
      if (mode === "managed" || !inDoubt(group)) resources.set(formatResourceName(resource), resource);
    }
  }
  for (const { parts } of groupBlocks(blocks, "list", problems).values()) {
    const list = readList(parts, problems);
    resources.set(formatResourceName(list), list);
  }
  return resources;
}

/** Adds the check's data source to `resources`. */
function readCheck([block]: Parts, resources: Map<string, Resource>, problems: ConfigProblems): Check {
  const name = readLabel(block, 0, "check block name", problems);
  const content = block.body.content({ blocks: { data: ["type", "name"], assert: [] } }, problems);
  const data = soleBlock(content, "data", problems);
  if (data) {
    const resource = readResource([data], "data", problems, name);
    const key = formatResourceName(resource);
    const first = resources.get(key);
    if (first) reportDuplicate(data, first, key, problems);
    else resources.set(key, resource);
  }
  if (blocksOf(content, "assert").length === 0) {
    problems.invalid("Zero assert blocks", "A check needs at least one assert block.", block.range);
  }
  return { name, range: block.range, assertions: readConditions(content, "assert", problems) };
}

function readActions(blocks: Blocks, problems: ConfigProblems): Map<string, Action> {
  const actions = new Map<string, Action>();
  for (const group of groupBlocks(blocks, "action", problems).values()) {
    const [action, error] = problems.attempt(() => readAction(group.parts, problems));
    if (!error && !inDoubt(group)) actions.set(formatActionName(action), action);
  }
  return actions;
}

function refuseOverrides({ overrides }: Blocks, problems: ConfigProblems): void {
  for (const { type, range, extent } of overrides) {
    if (!["moved", "removed", "import", "check"].includes(type)) continue;
    const cause = configError(`Cannot override '${type}' blocks`, "Move the block to an ordinary file.", range);
    problems.add(cause);
    problems.suspect(extent, cause);
  }
}

/** The providers that a module needs: those that it declares, and those that it implies by using their names. */
class Requirements {
  constructor(
    readonly byName: Map<string, ProviderRequirement>,
    private readonly defaultHost: string,
  ) {}

  add(name: string, version?: string): void {
    const known = this.byName.get(name) ?? { source: impliedSource(name, this.defaultHost), versions: [], aliases: [] };
    this.byName.set(name, version === undefined ? known : { ...known, versions: [...known.versions, version] });
  }

  addResource({ provider, type, range }: Resource | Action, problems: ConfigProblems): void {
    if (!this.byName.has(provider.name) && !isProviderPart(provider.name)) {
      problems.invalid(
        "Invalid provider local name",
        `The type "${type}" does not start with a provider's name.`,
        range,
      );
    }
    this.add(provider.name);
  }
}

function readProviders(
  blocks: Blocks,
  requirements: Requirements,
  problems: ConfigProblems,
): Map<string, ProviderBlock> {
  const providers = new Map<string, ProviderBlock>();
  for (const { parts } of groupBlocks(blocks, "provider", problems).values()) {
    const { block, version } = readProviderBlock(parts, problems);
    if (!providers.has(providerKey(block))) providers.set(providerKey(block), block);
    requirements.add(block.name, version);
  }
  return providers;
}

function readVariables(blocks: Blocks, problems: ConfigProblems): Map<string, Variable> {
  return readEach(groupBlocks(blocks, "variable", problems), ({ parts, ambiguous }) => {
    const variable = readVariable(parts, problems);
    return ambiguous ? { ...variable, default: undefined, sensitive: true } : variable;
  });
}

function readOutputs(blocks: Blocks, problems: ConfigProblems): Map<string, Output> {
  return readEach(groupBlocks(blocks, "output", problems), ({ parts, ambiguous }) => {
    const output = readOutput(parts, problems);
    return ambiguous ? undefined : output;
  });
}

function ofType(blocks: readonly Block[], type: string): Block[] {
  return blocks.filter((block) => block.type === type);
}

function readRefactorings(
  { primary }: Blocks,
  problems: ConfigProblems,
): Pick<Module, "moved" | "removed" | "imports"> {
  return {
    moved: ofType(primary, "moved").flatMap(
      (block) => problems.vital(MOVED_BLOCK, () => readMoved(block, problems)) ?? [],
    ),
    removed: ofType(primary, "removed").flatMap(
      (block) => problems.vital(REMOVED_BLOCK, () => readRemoved(block, problems)) ?? [],
    ),
    imports: ofType(primary, "import").flatMap((block) => readImport(block, problems) ?? []),
  };
}

export function readModule(
  files: readonly SourceFile[],
  defaultHost: string,
  problems = new ConfigProblems(),
): WrittenModule {
  const primary = files.filter(({ name }) => !isOverrideFile(name)).flatMap((file) => readTopLevel(file, problems));
  const overrides = files.filter(({ name }) => isOverrideFile(name)).flatMap((file) => readTopLevel(file, problems));
  const blocks = { primary, overrides };
  refuseOverrides(blocks, problems);

  for (const block of ofType([...primary, ...overrides], "language")) checkLanguageBlock(block, problems);
  const settings = readTerraformBlocks(
    ofType(primary, "terraform"),
    ofType(overrides, "terraform"),
    defaultHost,
    problems,
  );
  const requirements = new Requirements(settings.requiredProviders, defaultHost);
  const providers = readProviders(blocks, requirements, problems);
  const variables = readVariables(blocks, problems);
  const locals = readLocals(blocks, problems);
  const resources = readResources(blocks, problems);
  const actions = readActions(blocks, problems);
  const calls = [...groupBlocks(blocks, "module", problems).values()].map(({ parts }) => readCall(parts, problems));
  const outputs = readOutputs(blocks, problems);
  const checkGroups = groupBlocks({ primary, overrides: [] }, "check", problems);
  const checks = readEach(checkGroups, ({ parts }) => readCheck(parts, resources, problems));
  const refactorings = readRefactorings(blocks, problems);

  for (const user of [...resources.values(), ...actions.values()]) requirements.addResource(user, problems);
  for (const { to, provider } of refactorings.imports) {
    // A block that is yet to be generated needs its provider installed.
    const isLacking = to.module.length === 0 && !resources.has(`${to.type}.${to.name}`);
    const name = provider?.name ?? to.type.replace(/_.*/, "");
    if (provider || (isLacking && isProviderPart(name))) requirements.add(name);
  }
  for (const { name } of calls.flatMap((call) => [...(call.providers?.values() ?? [])])) requirements.add(name);

  const declarations = {
    ...settings,
    ...refactorings,
    variables,
    locals,
    outputs,
    resources,
    actions,
    providers,
    checks,
  };
  return { files, calls, problems, declarations };
}

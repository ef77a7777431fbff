// Turns the files of one directory into declarations.
import { formatResourceName, type ResourceMode } from "../addresses/instance.js";
import { Diagnostics, problem } from "../diagnostics/diagnostic.js";
import { describePlace, type SourceFile } from "../diagnostics/source.js";
import type { Block, BodySchema } from "../hcl/body.js";
import { isIdentifier } from "../hcl/scanner.js";
import {
  blocksAsArguments,
  blocksOf,
  providerKey,
  readConditions,
  readLabel,
  soleBlock,
  type Parts,
} from "./arguments.js";
import { readCall, type WrittenCall } from "./calls.js";
import { Findings } from "./hazards.js";
import type { Check, Local, Module, ProviderBlock, ProviderReference, Resource } from "./model.js";
import { readOutput, readVariable } from "./named-values.js";
import { providerBlockKey, readProviderBlock } from "./provider-blocks.js";
import { impliedSource, isProviderPart } from "./provider-source.js";
import { readImport, readMoved, readRemoved } from "./refactoring.js";
import { readResource } from "./resources.js";
import { readSettings, type Settings } from "./settings.js";
import { isOverrideFile, readTopLevel, sameText } from "./top-level.js";

export type WrittenModule = Readonly<{
  files: readonly SourceFile[];
  declarations: Omit<Module, "calls">;
  calls: readonly WrittenCall[];
  findings: Findings;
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

function reportDuplicate(block: Block, first: Pick<Block, "range">, key: string, findings: Findings): void {
  const what = DUPLICATES[block.type] ?? `${block.type} "${block.labels[0]}" configuration`;
  const advice = block.type === "provider" ? "Give one of them another alias." : "Names must differ within a module.";
  const detail = `"${key}" is already declared at ${describePlace(first.range)}. ${advice}`;
  const cause = problem(`Duplicate ${what}`, detail, block.range);
  findings.add(cause);
  findings.suspect(block.extent, cause, block.type === "resource" ? key : undefined);
  if (block.type === "provider") findings.hazards.push({ mightHold: "a provider's settings", cause });
}

const NOT_OVERRIDABLE = { validation: [], precondition: [], postcondition: [] };

function checkOverride({ type, body }: Block, findings: Findings): void {
  const ignored = new Diagnostics();
  const isResource = MODES.has(type);
  const blocks: BodySchema["blocks"] = isResource
    ? { lifecycle: [] }
    : type === "variable" || type === "output"
      ? NOT_OVERRIDABLE
      : {};
  const content = body.partialContent({ attributes: ["depends_on"], blocks }, ignored);
  const dependsOn = content.attributes.get("depends_on");
  if (dependsOn) findings.error("Unsupported override", "An override file cannot change depends_on.", dependsOn.range);
  const conditions = isResource
    ? content.blocks.flatMap((lifecycle) => lifecycle.body.partialContent({ blocks: NOT_OVERRIDABLE }, ignored).blocks)
    : content.blocks;
  for (const block of conditions) {
    findings.error(`Can't override ${block.type} blocks`, "Change the condition where it is declared.", block.range);
  }
}

/** The blocks of one type by name, each with its overrides. */
function groupBlocks({ primary, overrides }: Blocks, type: string, findings: Findings): Map<string, Group> {
  const keyOf = (block: Block): string => (type === "provider" ? providerBlockKey(block) : block.labels.join("."));
  const groups = new Map<string, Group>();
  for (const block of primary) {
    if (block.type !== type) continue;
    const key = keyOf(block);
    const group = groups.get(key);
    if (!group) groups.set(key, { parts: [block], ambiguous: false });
    else {
      reportDuplicate(block, group.parts[0], key, findings);
      group.ambiguous ||= !sameText(block.extent, group.parts[0].extent);
    }
  }
  for (const block of overrides) {
    if (block.type !== type) continue;
    const key = keyOf(block);
    const group = groups.get(key);
    checkOverride(block, findings);
    if (group) group.parts.push(block);
    // A default provider is there even when no block says so.
    else if (type === "provider" && !key.includes(".")) groups.set(key, { parts: [block], ambiguous: false });
    else {
      const detail = `An override file can only change what another file declares, and none declares ${type} "${key}".`;
      const cause = problem(`Missing ${type} to override`, detail, block.range);
      findings.add(cause);
      findings.suspect(block.extent, cause, type === "resource" ? key : undefined);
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

function readLocals({ primary, overrides }: Blocks, findings: Findings): Map<string, Local> {
  const localsIn = (blocks: readonly Block[]): Local[] =>
    blocks
      .filter(({ type }) => type === "locals")
      .flatMap(({ body }) => [...body.justAttributes(findings).values(), ...blocksAsArguments(body)])
      .map(({ name, expression, range }) => ({ name, value: expression, range }));
  const locals = new Map<string, Local>();
  const ambiguous: string[] = [];
  for (const local of localsIn(primary)) {
    const { name, range } = local;
    const first = locals.get(name);
    if (!isIdentifier(name)) findings.error("Invalid local value name", `"${name}" is not a valid name.`, range);
    if (!first) locals.set(name, local);
    else {
      const detail = `"${name}" is already set at ${describePlace(first.range)}. Names must differ within a module.`;
      findings.error("Duplicate local value definition", detail, range);
      if (!sameText(range, first.range)) ambiguous.push(name);
    }
  }
  for (const local of localsIn(overrides)) {
    const detail = `An override file can only change a local value that exists, and "${local.name}" does not.`;
    if (locals.has(local.name)) locals.set(local.name, local);
    else findings.error("Missing base local value definition to override", detail, local.range);
  }
  for (const name of ambiguous) locals.delete(name);
  return locals;
}

function readResources(blocks: Blocks, findings: Findings): Map<string, Resource> {
  const resources = new Map<string, Resource>();
  for (const [type, mode] of MODES) {
    for (const group of groupBlocks(blocks, type, findings).values()) {
      const resource = readResource(group.parts, mode, findings);
      if (mode === "managed" || !inDoubt(group)) resources.set(formatResourceName(resource), resource);
    }
  }
  return resources;
}

/** Adds the check's data source to `resources`. */
function readCheck([block]: Parts, resources: Map<string, Resource>, findings: Findings): Check {
  const name = readLabel(block, 0, "check block name", findings);
  const content = block.body.content({ blocks: { data: ["type", "name"], assert: [] } }, findings);
  const data = soleBlock(content, "data", findings);
  if (data) {
    const resource = readResource([data], "data", findings, name);
    const key = formatResourceName(resource);
    const first = resources.get(key);
    if (first) reportDuplicate(data, first, key, findings);
    else resources.set(key, resource);
  }
  if (blocksOf(content, "assert").length === 0) {
    findings.error("Zero assert blocks", "A check needs at least one assert block.", block.range);
  }
  return { name, range: block.range, assertions: readConditions(content, "assert", findings) };
}

function refuseUnsupported({ primary, overrides }: Blocks, findings: Findings): void {
  for (const { type, range } of [...primary, ...overrides]) {
    if (type === "action") findings.error("Unsupported block type", 'rewild does not run "action" blocks.', range);
  }
  for (const { type, range, extent } of overrides) {
    if (!["moved", "removed", "import", "check"].includes(type)) continue;
    const cause = problem(`Cannot override '${type}' blocks`, "Move the block to an ordinary file.", range);
    findings.add(cause);
    findings.suspect(extent, cause);
  }
}

function requireProvider(settings: Settings, { name }: ProviderReference, defaultHost: string, version?: string): void {
  const known = settings.requirements.get(name) ?? {
    source: impliedSource(name, defaultHost),
    versions: [],
    aliases: [],
  };
  settings.requirements.set(name, version === undefined ? known : { ...known, versions: [...known.versions, version] });
}

export function readModule(
  files: readonly SourceFile[],
  defaultHost: string,
  findings = new Findings(),
): WrittenModule {
  const blocksIn = (override: boolean): Block[] =>
    files.filter(({ name }) => isOverrideFile(name) === override).flatMap((file) => readTopLevel(file, findings));
  const blocks = { primary: blocksIn(false), overrides: blocksIn(true) };
  const ofType = (type: string, from = blocks.primary): Block[] => from.filter((block) => block.type === type);
  const grouped = (type: string): Map<string, Group> => groupBlocks(blocks, type, findings);
  refuseUnsupported(blocks, findings);

  const settings = readSettings(ofType("terraform"), ofType("terraform", blocks.overrides), defaultHost, findings);
  const providers = new Map<string, ProviderBlock>();
  for (const { parts } of grouped("provider").values()) {
    const { block, version } = readProviderBlock(parts, findings);
    if (!providers.has(providerKey(block))) providers.set(providerKey(block), block);
    requireProvider(settings, block, defaultHost, version);
  }
  const variables = readEach(grouped("variable"), ({ parts, ambiguous }) => {
    const variable = readVariable(parts, findings);
    return ambiguous ? { ...variable, default: undefined, sensitive: true } : variable;
  });
  const locals = readLocals(blocks, findings);
  const resources = readResources(blocks, findings);
  const calls = [...grouped("module").values()].map(({ parts }) => readCall(parts, findings));
  const outputs = readEach(grouped("output"), (group) => {
    const output = readOutput(group.parts, findings);
    return group.ambiguous ? undefined : output;
  });
  const checkGroups = groupBlocks({ primary: blocks.primary, overrides: [] }, "check", findings);
  const checks = readEach(checkGroups, ({ parts }) => readCheck(parts, resources, findings));
  const moved = ofType("moved").flatMap(
    (block) => findings.vital("a moved block", () => readMoved(block, findings)) ?? [],
  );
  const removed = ofType("removed").flatMap(
    (block) => findings.vital("a removed block", () => readRemoved(block, findings)) ?? [],
  );
  const imports = ofType("import").flatMap((block) => readImport(block, findings) ?? []);

  for (const { provider, type, range } of resources.values()) {
    if (!settings.requirements.has(provider.name) && !isProviderPart(provider.name)) {
      findings.error("Invalid provider local name", `The type "${type}" does not start with a provider's name.`, range);
    }
    requireProvider(settings, provider, defaultHost);
  }
  for (const { provider } of imports) if (provider) requireProvider(settings, provider, defaultHost);
  for (const call of calls)
    for (const passed of call.providers?.values() ?? []) requireProvider(settings, passed, defaultHost);

  const { requirements: requiredProviders, ...rest } = settings;
  const named = { variables, locals, outputs, resources, providers, checks };
  return { files, calls, findings, declarations: { ...named, moved, removed, imports, requiredProviders, ...rest } };
}

// Reads one test file.
import { formatKey, formatResourceName } from "../../addresses/instance.js";
import { Diagnostics } from "../../base/diagnostic.js";
import type { SourceFile } from "../../base/source.js";
import type { Expression } from "../../hcl/ast.js";
import type { Attribute, Block, BodySchema, Content } from "../../hcl/body.js";
import { parseFile } from "../../hcl/parse.js";
import { asList } from "../../hcl/static.js";
import { targetFromExpression } from "../../lang/parse-address.js";
import { asReference, referencesInBody } from "../../lang/references.js";
import {
  blocksOf,
  NO_CONTENT,
  providerKey,
  readBool,
  readConditions,
  readLabel,
  readString,
  soleBlock,
  unquoted,
} from "../blocks/arguments.js";
import { readPassedProviders } from "../blocks/calls.js";
import { readVariable } from "../blocks/named-values.js";
import { readProviderBlock } from "../blocks/provider-blocks.js";
import { ConfigProblems } from "../blocks/unreadable.js";
import type { Environment } from "../files.js";
import type { Config, Variable } from "../model.js";
import { resolveCall } from "../sources/call-source.js";
import { TEST_MODULES } from "../sources/manifest.js";
import { formatModuleSource } from "../sources/module-source.js";
import {
  OVERRIDE_BLOCKS,
  readKeyword,
  readMockProvider,
  readOverrides,
  reportDuplicate,
  type Reading,
} from "./mocks.js";
import type { ExpectedFailure, PlanSettings, RunBlock, RunModule, TestFile, TestProvider } from "./model.js";

const FILE: BodySchema = {
  blocks: {
    test: [],
    run: ["name"],
    variable: ["name"],
    variables: [],
    provider: ["name"],
    mock_provider: ["name"],
    ...OVERRIDE_BLOCKS,
  },
};

const RUN: BodySchema = {
  attributes: ["command", "providers", "expect_failures", "state_key", "parallel"],
  blocks: { plan_options: [], variables: [], module: [], assert: [], ...OVERRIDE_BLOCKS },
};

const PLAN_OPTIONS: BodySchema = { attributes: ["mode", "refresh", "replace", "target"] };

function readReferences(attribute: Attribute | undefined, found: Diagnostics): Expression[] {
  return (attribute ? asList(attribute.expression, found) : []).map((item) => unquoted(item, "references", found));
}

function readVariables(content: Content, found: Diagnostics): Map<string, Expression> {
  const attributes = soleBlock(content, "variables", found)?.body.justAttributes(found) ?? [];
  return new Map([...attributes].map(([name, { expression }]) => [name, expression]));
}

function readPlanSettings(block: Block | undefined, found: Diagnostics, misfits: Diagnostics): PlanSettings {
  const { attributes } = block?.body.content(PLAN_OPTIONS, found) ?? NO_CONTENT;
  const mode = readKeyword(attributes.get("mode"), ["normal", "refresh-only"], found);
  const refresh = readBool(attributes.get("refresh"), found) ?? true;
  const targets = readReferences(attributes.get("target"), found).flatMap(
    (item) => targetFromExpression(item, misfits) ?? [],
  );
  const replace = readReferences(attributes.get("replace"), found).flatMap((item) => {
    const target = targetFromExpression(item, misfits);
    if (!target || target.resource?.mode === "managed") return target ?? [];
    misfits.error("invalid-address", "Invalid replace address", "Only a managed resource can be replaced.", item.range);
    return [];
  });
  const conflict = (where: Diagnostics, other: string): void =>
    where.invalid("Incompatible plan options", `mode = refresh-only does not go with ${other}.`, block?.range);
  if (mode === "refresh-only" && !refresh) conflict(found, "refresh = false");
  if (mode === "refresh-only" && replace.length > 0) conflict(misfits, "replace");
  return { mode, refresh, replace, targets };
}

function readExpectedFailure(item: Expression, misfits: Diagnostics): ExpectedFailure[] {
  const { range } = item;
  const reference = asReference(item, misfits);
  if (!reference) return [];
  if (reference.kind === "variable") return [{ address: `var.${reference.name}`, range }];
  // Outputs and check blocks are written as resources are.
  if (reference.kind === "resource") {
    const target = targetFromExpression(item, new Diagnostics());
    return [{ address: formatResourceName(reference.resource) + formatKey(target?.key), range }];
  }
  const detail = "Only the variables, outputs, check blocks, resources and data sources of the module can be named.";
  misfits.error("invalid-reference", "Invalid expect_failures reference", detail, range);
  return [];
}

function readRunModule({ body, range }: Block, key: string, host: string, found: Diagnostics): RunModule | undefined {
  const { attributes } = body.content({ required: ["source"], attributes: ["version"] }, found);
  const [source, version] = ["source", "version"].map((name) => attributes.get(name)?.expression);
  const resolving = new Diagnostics();
  const written = { name: key, range, source, version, arguments: new Map(), dependsOn: [] };
  const resolved = resolveCall(written, undefined, host, resolving);
  found.addAll(resolving.all);
  return resolved.source && { key, call: resolved.call, source: resolved.source };
}

/** `parallel` is the file's default, and `references` are those outside its run blocks. */
type RunReading = Omit<Reading, "misfits"> & Pick<RunBlock, "parallel" | "references"> & Readonly<{ host: string }>;

function readRun(block: Block, { host, found, functions, parallel, references }: RunReading): RunBlock {
  const { range } = block;
  const name = readLabel(block, 0, "run block name", found);
  const content = block.body.content(RUN, found);
  const { attributes } = content;
  const misfits = new Diagnostics();
  const module = soleBlock(content, "module", found);
  const key = [TEST_MODULES, ...range.file.name.replace(/\.tftest\.hcl$/, "").split("/"), name].join(".");
  const providers = attributes.get("providers");
  const tested = module && readRunModule(module, key, host, found);
  return {
    name,
    range,
    command: readKeyword(attributes.get("command"), ["apply", "plan"], found),
    options: readPlanSettings(soleBlock(content, "plan_options", found), found, misfits),
    variables: readVariables(content, found),
    module: tested,
    stateKey: readString(attributes.get("state_key"), found) || (tested ? formatModuleSource(tested.source) : ""),
    parallel: readBool(attributes.get("parallel"), found) ?? parallel,
    references: [...references, ...referencesInBody(block.body)],
    providers: providers ? readPassedProviders(providers, found) : new Map(),
    assertions: readConditions(content, "assert", found),
    expectedFailures: readReferences(attributes.get("expect_failures"), found).flatMap((item) =>
      readExpectedFailure(item, misfits),
    ),
    overrides: readOverrides(content, { found, misfits, functions }),
    problems: misfits.all,
  };
}

function readProviders({ blocks }: Content, reading: Reading): Map<string, TestProvider> {
  const { found } = reading;
  const providers = new Map<string, TestProvider>();
  for (const written of blocks) {
    if (written.type !== "provider" && written.type !== "mock_provider") continue;
    const provider =
      written.type === "provider" ? readProviderBlock([written], found) : readMockProvider(written, reading);
    const key = providerKey(provider.block);
    if (providers.has(key)) reportDuplicate(written.type, key, written.range, found);
    providers.set(key, provider);
  }
  return providers;
}

function readDeclared(content: Content, found: Diagnostics): Map<string, Variable> {
  const declared = new Map<string, Variable>();
  for (const block of blocksOf(content, "variable")) {
    const variable = readVariable([block], found);
    if (declared.has(variable.name)) reportDuplicate(block.type, variable.name, block.range, found);
    declared.set(variable.name, variable);
  }
  return declared;
}

/** The stack that a test file belongs to. */
export type TestedStack = Readonly<{ dir: string; env: Environment; config: Config }>;

/** After an error, it gives what could be read. */
export function readTestFile(
  source: SourceFile,
  { dir, env, config }: TestedStack,
  diagnostics: Diagnostics,
): TestFile {
  const found = new ConfigProblems();
  const misfits = new Diagnostics();
  const reading: Reading = { found, misfits, functions: { dir, env, phase: "apply" } };
  const content = parseFile(source, found).body.content(FILE, found);
  const settings = soleBlock(content, "test", found)?.body.content({ attributes: ["parallel"] }, found);
  const around = {
    host: config.defaultRegistry,
    parallel: readBool(settings?.attributes.get("parallel"), found) ?? false,
    references: content.blocks.flatMap(({ type, body }) => (type === "run" ? [] : referencesInBody(body))),
  };
  const file = {
    source,
    variables: readVariables(content, found),
    declared: readDeclared(content, found),
    providers: readProviders(content, reading),
    overrides: readOverrides(content, reading),
    runs: blocksOf(content, "run").map((block) => readRun(block, { ...reading, ...around })),
    problems: misfits.all,
  };
  diagnostics.addAll(found.all);
  return file;
}

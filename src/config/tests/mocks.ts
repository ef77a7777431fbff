// Reads `mock_provider` blocks and the three kinds of override.
import {
  formatInstance,
  formatModule,
  formatModulePath,
  formatResourceName,
  modulePath,
  within,
  type ResourceMode,
} from "../../addresses/instance.js";
import { Diagnostics } from "../../base/diagnostic.js";
import type { SourceRange } from "../../base/source.js";
import type { Attribute, Block, BodySchema, Content } from "../../hcl/body.js";
import { parseFile } from "../../hcl/parse.js";
import { asKeyword } from "../../hcl/static.js";
import { evaluate, evaluateConstant } from "../../lang/evaluate.js";
import type { FunctionContext } from "../../lang/functions/function.js";
import { targetFromExpression } from "../../lang/parse-address.js";
import { referencesIn } from "../../lang/references.js";
import { isMapping, unknownValue } from "../../values/value.js";
import { NO_CONTENT, readString } from "../blocks/arguments.js";
import { readProviderBlock } from "../blocks/provider-blocks.js";
import { ConfigProblems } from "../blocks/unreadable.js";
import { diskReader } from "../directories.js";
import {
  mockedType,
  type Given,
  type Mock,
  type Override,
  type Overrides,
  type TestProvider,
  type Values,
} from "./model.js";

export const OVERRIDE_BLOCKS = { override_resource: [], override_data: [], override_module: [] };

const DURING = "override_during";

const MOCKED: Readonly<Record<string, ResourceMode>> = {
  mock_resource: "managed",
  mock_data: "data",
  mock_ephemeral: "ephemeral",
};

const MOCK_FILE: BodySchema = {
  blocks: {
    mock_resource: ["type"],
    mock_data: ["type"],
    mock_ephemeral: ["type"],
    override_resource: [],
    override_data: [],
  },
};

const MOCK_SETTINGS = ["source", DURING];

/** `misfits` takes the mistakes that leave the rest of the file readable, so that they never stop a clean-up. */
export type Reading = Readonly<{
  found: ConfigProblems;
  misfits: Diagnostics;
  functions: FunctionContext;
}>;

const OVERRIDDEN: Readonly<Record<string, readonly [mode: ResourceMode | undefined, what: string]>> = {
  override_resource: ["managed", "a managed resource"],
  override_data: ["data", "a data source"],
  override_module: [undefined, "a module call"],
};

function readValues(attribute: Attribute | undefined, { found, misfits, functions }: Reading): Values {
  if (!attribute) return new Map();
  const { name, expression } = attribute;
  // In JSON, a string is plain text here.
  const mayCall = referencesIn(expression).length === 0 && !expression.range.file.name.endsWith(".json");
  const value = mayCall
    ? evaluate(expression, { functions, resolve: () => unknownValue() }, misfits)
    : evaluateConstant(expression, found);
  if (isMapping(value)) return value.entries;
  if (value.kind !== "unknown")
    found.invalid("Object expected", `"${name}" must be an object, as in { id = "1" }.`, expression.range);
  return new Map();
}

/** The first choice is the default. */
export function readKeyword<T extends string>(
  attribute: Attribute | undefined,
  choices: readonly [T, T],
  found: Diagnostics,
): T {
  const chosen = attribute && choices.find((choice) => choice === asKeyword(attribute.expression));
  if (attribute && !chosen) {
    const detail = `It must be ${choices.join(" or ")}, without quotes.`;
    found.invalid(`Invalid "${attribute.name}" keyword`, detail, attribute.expression.range);
  }
  return chosen ?? choices[0];
}

function readDuring({ attributes }: Content, found: Diagnostics): Given["during"] {
  return attributes.has(DURING) ? readKeyword(attributes.get(DURING), ["plan", "apply"] as const, found) : undefined;
}

function readGiven(content: Content, field: string, reading: Reading): Given {
  return { values: readValues(content.attributes.get(field), reading), during: readDuring(content, reading.found) };
}

export function reportDuplicate(type: string, what: string, range: SourceRange, found: Diagnostics): void {
  found.invalid(`Duplicate ${type} block`, `There is already one for ${what}.`, range);
}

export function readOverrides({ blocks }: Content, reading: Reading): Overrides {
  const { found, misfits } = reading;
  const overrides = new Map<string, Override>();
  for (const { type, body } of blocks) {
    const [mode, what] = OVERRIDDEN[type] ?? [];
    if (what === undefined) continue;
    const field = mode ? "values" : "outputs";
    const content = body.content({ required: ["target"], attributes: [field, DURING] }, found);
    const given = readGiven(content, field, reading);
    const written = content.attributes.get("target")?.expression;
    const target = written && targetFromExpression(written, found);
    if (!written || !target) continue;
    const { range } = written;
    const { module, resource, key } = target;
    const path = formatModulePath(modulePath(module));
    const address = resource ? within(path, formatResourceName(resource)) : path;
    const exact = resource ? formatInstance({ ...resource, module, key }) : formatModule(module);
    if (resource?.mode !== mode) {
      misfits.error("invalid-address", "Invalid override target", `${type} is for ${what}.`, range);
    } else if (overrides.has(exact)) reportDuplicate(type, exact, range, misfits);
    else overrides.set(exact, { ...given, target, address, range });
  }
  return overrides;
}

function readMock(content: Content, reading: Reading): Mock {
  const { found } = reading;
  const defaults = new Map<string, Given>();
  for (const {
    type,
    labels: [mocked],
    body,
    range,
  } of content.blocks) {
    const mode = MOCKED[type];
    if (!mode || mocked === undefined) continue;
    const key = mockedType(mode, mocked);
    if (defaults.has(key)) reportDuplicate(type, mocked, range, found);
    defaults.set(key, readGiven(body.content({ attributes: ["defaults", DURING] }, found), "defaults", reading));
  }
  return { defaults, overrides: readOverrides(content, reading) };
}

/** The `.tfmock` files of a directory, which is named from the root module. */
function readMockFiles(source: Attribute | undefined, { found: inFile, misfits, functions }: Reading): Mock {
  const found = new ConfigProblems();
  const dir = readString(source, inFile);
  const read = diskReader(functions.dir, (names) =>
    names.filter((name) => /^[^.].*\.tfmock\.(?:hcl|json)$/.test(name)),
  );
  const files = dir === undefined ? [] : read(dir, found);
  if (!files) found.invalid("Failed to read mock data directory", `There is no directory ${dir}.`, source?.range);
  const blocks = (files ?? []).flatMap((file) => parseFile(file, found).body.content(MOCK_FILE, found).blocks);
  const mock = readMock({ ...NO_CONTENT, blocks }, { found, misfits, functions });
  misfits.addAll(found.all);
  return mock;
}

/** A test's own blocks win over those of the shared files. */
function over<T extends Given>(shared: ReadonlyMap<string, T>, own: ReadonlyMap<string, T>): Map<string, T> {
  return new Map([...[...shared].map(([key, one]) => [key, { ...one, shared: true }] as const), ...own]);
}

export function readMockProvider(written: Block, reading: Reading): TestProvider {
  const { found } = reading;
  const content = written.body.content({ ...MOCK_FILE, attributes: ["alias", "for_each", ...MOCK_SETTINGS] }, found);
  const own = readMock(content, reading);
  const shared = readMockFiles(content.attributes.get("source"), reading);
  const { remainder } = written.body.partialContent({ ...MOCK_FILE, attributes: MOCK_SETTINGS }, new Diagnostics());
  const { block } = readProviderBlock([{ ...written, body: remainder }], found);
  const [defaults, overrides] = [over(shared.defaults, own.defaults), over(shared.overrides, own.overrides)];
  return { block, mock: { defaults, overrides, during: readDuring(content, found) } };
}

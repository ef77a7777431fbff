// Reads `mock_provider` blocks and the three kinds of override.
import {
  formatModulePath,
  formatResourceName,
  modulePath,
  within,
  type ResourceMode,
} from "../../addresses/instance.js";
import { Diagnostics } from "../../base/diagnostic.js";
import type { SourceRange } from "../../base/source.js";
import type { Attribute, Block, BodySchema, Content } from "../../hcl/body.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import { targetFromExpression } from "../../lang/parse-address.js";
import { isMapping } from "../../values/value.js";
import { readProviderBlock } from "../provider-blocks.js";
import type { ConfigProblems } from "../unreadable.js";
import { mockedType, type Override, type Overrides, type TestProvider, type Values } from "./model.js";

export const OVERRIDE_BLOCKS = { override_resource: [], override_data: [], override_module: [] };

const MOCK_PROVIDER: BodySchema = {
  attributes: ["alias", "for_each"],
  blocks: { mock_resource: ["type"], mock_data: ["type"], override_resource: [], override_data: [] },
};

const OVERRIDDEN: Readonly<Record<string, readonly [mode: ResourceMode | undefined, what: string]>> = {
  override_resource: ["managed", "a managed resource"],
  override_data: ["data", "a data source"],
  override_module: [undefined, "a module call"],
};

function readValues(attribute: Attribute | undefined, found: Diagnostics): Values {
  if (!attribute) return new Map();
  const value = evaluateConstant(attribute.expression, found);
  if (isMapping(value)) return value.entries;
  if (value.kind !== "unknown") {
    const detail = `"${attribute.name}" must be an object, as in { id = "1" }.`;
    found.invalid("Object expected", detail, attribute.expression.range);
  }
  return new Map();
}

export function reportDuplicate(type: string, what: string, range: SourceRange, found: Diagnostics): void {
  found.invalid(`Duplicate ${type} block`, `There is already one for ${what}.`, range);
}

/** `misfits` takes the blocks that can be read, and yet cannot apply. */
export function readOverrides({ blocks }: Content, found: Diagnostics, misfits: Diagnostics): Overrides {
  const overrides = new Map<string, Override>();
  for (const { type, body } of blocks) {
    const [mode, what] = OVERRIDDEN[type] ?? [];
    if (what === undefined) continue;
    const field = mode ? "values" : "outputs";
    const { attributes } = body.content({ required: ["target"], attributes: [field] }, found);
    const values = readValues(attributes.get(field), found);
    const written = attributes.get("target")?.expression;
    const target = written && targetFromExpression(written, found);
    if (!written || !target) continue;
    const { range } = written;
    const path = modulePath(target.module);
    const resource = target.resource && formatResourceName(target.resource);
    const address = resource ? within(formatModulePath(path), resource) : formatModulePath(path);
    if (target.key !== undefined || target.module.some(({ key }) => key !== undefined)) {
      const detail = "An override covers every instance, so its target takes no key.";
      found.error("invalid-address", "Invalid override target", detail, range);
    } else if (target.resource?.mode !== mode) {
      misfits.error("invalid-address", "Invalid override target", `${type} is for ${what}.`, range);
    } else if (overrides.has(address)) reportDuplicate(type, address, range, misfits);
    else overrides.set(address, { path, resource, values, range });
  }
  return overrides;
}

export function readMockProvider(written: Block, found: ConfigProblems): TestProvider {
  const content = written.body.content(MOCK_PROVIDER, found);
  const defaults = new Map<string, Values>();
  for (const { type, labels, body, range } of content.blocks) {
    const [mocked] = labels;
    if (mocked === undefined) continue;
    const key = mockedType(type === "mock_data" ? "data" : "managed", mocked);
    if (defaults.has(key)) reportDuplicate(type, mocked, range, found);
    defaults.set(key, readValues(body.content({ attributes: ["defaults"] }, found).attributes.get("defaults"), found));
  }
  const { remainder } = written.body.partialContent({ blocks: MOCK_PROVIDER.blocks }, new Diagnostics());
  const { block } = readProviderBlock([{ ...written, body: remainder }], found);
  return { block, mock: { defaults, overrides: readOverrides(content, found, found) } };
}

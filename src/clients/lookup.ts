// Asks a provider's own data sources about an object.
import type { ResourceMode } from "../addresses/instance.js";
import { textAt, valuesAt } from "../clouds/attributes.js";
import type { Lookup, Template } from "../clouds/cloud.js";
import { errorText } from "../clouds/rules/errors.js";
import { cloudOf } from "../clouds/tables/registry.js";
import type { Provider } from "../providers/provider.js";
import { ConversionError } from "../values/convert.js";
import { fromPlain } from "../values/plain.js";
import { coerceToSchema } from "../values/schema.js";
import type { Value } from "../values/value.js";

export type Answer<T> = Readonly<{ found: T; error?: undefined } | { found?: undefined; error: string }>;

export async function readDataSource(
  provider: Provider,
  type: string,
  given: Readonly<Record<string, unknown>>,
  mode: ResourceMode = "data",
): Promise<Answer<Value>> {
  const schema = provider.schema.resource(mode, type);
  const config = schema && coerceToSchema(fromPlain(given), schema.block);
  if (!config || config instanceof ConversionError) {
    return { error: `This version of the provider has no ${type} data source that rewild can use.` };
  }
  const reply = await (mode === "data" ? provider.readData(type, config) : provider.read(type, { value: config }));
  const error = errorText(reply.diagnostics);
  return error === undefined ? { found: reply.value } : { error };
}

/** Fills a template from the object, and notes each attribute that the object lacks. */
function fill(template: Template, object: Value, missing: string[]): unknown {
  if (typeof template === "number") return template;
  if (typeof template === "string") {
    const path = /^\{(.+)\}$/.exec(template)?.[1];
    const text = path === undefined ? template : textAt(object, path);
    if (text === undefined) missing.push(template);
    return text;
  }
  const filled = Object.entries(template).map(([name, part]) => [name, fill(part, object, missing)] as const);
  return Array.isArray(template) ? filled.map(([, part]) => part) : Object.fromEntries(filled);
}

export async function lookUp(provider: Provider, lookup: Lookup, object: Value): Promise<Answer<readonly Value[]>> {
  const missing: string[] = [];
  const given = new Map(Object.entries(lookup.arguments).map(([name, part]) => [name, fill(part, object, missing)]));
  if (missing.length > 0) return { error: `State does not hold the object's ${missing.join(", ")}.` };

  const { dataSource, mode = "data" } = lookup;
  const accepted = provider.schema.resource(mode, dataSource)?.block.attributes;
  for (const name of cloudOf(provider.source)?.lookupsInherit ?? []) {
    const text = textAt(object, name);
    if (text !== undefined && accepted?.get(name)?.optional) given.set(name, text);
  }
  const answer = await readDataSource(provider, dataSource, Object.fromEntries(given), mode);
  return answer.error === undefined ? { found: valuesAt(answer.found, lookup.results) } : answer;
}

// What `query` found, as text and as Terraform's events.
import type { QueriedList, QueriedObject } from "../commands/query.js";
import { formatSource } from "../hcl/format.js";
import { literalText } from "../plan/generated/blocks.js";
import { withCopiesMarked } from "../secrets/secrets.js";
import { transform } from "../values/inspect.js";
import { entriesIn, nullValue, type Value } from "../values/value.js";
import type { Message } from "./json/messages.js";
import { knownJson, type JsonFields } from "./json/values.js";
import { oneLine } from "./text.js";

function identityText(identity: Value): string {
  const parts = entriesIn(identity).filter(([, part]) => part.kind !== "null");
  return parts.map(([name, part]) => `${name}=${part.kind === "string" ? part.value : literalText(part)}`).join(",");
}

export function* renderQuery(lists: readonly QueriedList[]): Generator<string> {
  for (const { address, objects } of lists) {
    if (objects.length === 0) yield `${oneLine(address)}   (nothing found)\n`;
    for (const { identity, displayName } of objects)
      yield `${[address, identityText(identity), displayName].map((text) => oneLine(text)).join("   ")}\n`;
  }
}

function objectFields({
  displayName,
  identity,
  identityVersion,
  value,
  resourceBlock,
  importBlock,
}: QueriedObject): JsonFields {
  const shown =
    value && transform(withCopiesMarked([value])[0] ?? value, (part) => (part.marks ? nullValue(part.type) : part));
  return {
    display_name: displayName,
    identity: knownJson(identity),
    identity_version: identityVersion,
    resource_object: shown && knownJson(shown),
    config: resourceBlock && formatSource(resourceBlock),
    import_config: importBlock && formatSource(importBlock),
  };
}

export function* queryMessages(lists: readonly QueriedList[]): Generator<Message> {
  for (const { address, type: listed, objects } of lists) {
    const message = (type: string, text: string, more: JsonFields = {}): Message => ({
      type,
      text: `${address}: ${text}`,
      fields: { [type]: { address, resource_type: listed, ...more } },
    });
    yield message("list_start", "Starting query...");
    for (const object of objects) yield message("list_resource_found", "Result found", objectFields(object));
    yield message("list_complete", "List complete", { total: objects.length });
  }
}

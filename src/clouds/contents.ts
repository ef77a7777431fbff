// Keeps a delete from taking other objects along, where the cloud would let it.
import type { Provider } from "../providers/provider.js";
import type { Value } from "../values/value.js";
import { isOneOf, textAt, textsAt, textsOf } from "./attributes.js";
import { classifyError } from "./errors.js";
import { normalizeId } from "./ids.js";
import { lookUp } from "./lookup.js";
import { cloudOf } from "./registry.js";
import type { Classification } from "./verdict.js";

export type ContentsRequest = Readonly<{
  provider: Provider;
  type: string;
  value: Value;
  /** Whether the configuration gives an argument; undefined when the configuration is gone. */
  isGiven?: (attribute: string) => boolean | undefined;
}>;

export type Refusal = Classification & Readonly<{ text: string }>;

/**
 * Why the delete must not be sent now. Whatever is still inside counts, in state or not:
 * one that the run is yet to delete only makes the container wait.
 */
export async function findContents({ provider, type, value, isGiven }: ContentsRequest): Promise<Refusal | undefined> {
  const container = cloudOf(provider.source)?.containers?.find(({ types }) => isOneOf(types, type));
  const id = container && textAt(value, "id");
  if (!container || id === undefined) return undefined;

  const { found, error } = await lookUp(provider, container.lookup, value);
  if (error !== undefined) {
    if (container.gone.test(error)) return undefined;
    const text = `Its delete would take along all that is inside it, and that could not be listed: ${error}`;
    return { ...classifyError(provider.source, error), text };
  }

  const { inline } = container;
  const declared = inline && isGiven?.(inline.argument) !== false ? textsAt(value, inline.ids) : [];
  const own = new Set(declared.map(normalizeId));
  const blockerIds = textsOf(found)
    .flatMap((item) => container.idOf(item, id) ?? [])
    .filter((inner) => !own.has(normalizeId(inner)));
  if (blockerIds.length === 0) return undefined;
  const count = blockerIds.length === 1 ? "1 object" : `${blockerIds.length} objects`;
  return {
    verdict: "blocked",
    code: "NotEmpty",
    blockerIds,
    text: `It still holds ${count}, so the delete was not sent.`,
  };
}

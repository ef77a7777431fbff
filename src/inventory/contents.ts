// Keeps a delete from taking other objects along, where the cloud would let it.
import { lookUp } from "../clients/lookup.js";
import { isOneOf, textAt, textsAt, textsOf } from "../clouds/attributes.js";
import { classifyError } from "../clouds/rules/errors.js";
import { normalizeId } from "../clouds/rules/ids.js";
import { cloudOf } from "../clouds/tables/registry.js";
import type { Classification } from "../clouds/verdict.js";
import type { Provider } from "../providers/provider.js";
import type { Value } from "../values/value.js";

export type ContentsRequest = Readonly<{
  provider: Provider;
  type: string;
  value: Value;
  /** Whether the configuration gives an argument; undefined when the configuration is gone. */
  isGiven?: (attribute: string) => boolean | undefined;
}>;

export type NotEmpty = Classification & Readonly<{ text: string }>;

/**
 * Why the delete must not be sent now. Whatever is still inside counts, in state or not:
 * one that the run is yet to delete only makes the container wait.
 */
export async function findContents({ provider, type, value, isGiven }: ContentsRequest): Promise<NotEmpty | undefined> {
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

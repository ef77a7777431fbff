// What a plan that builds does to the root module's outputs.
import type { Output } from "../../config/model.js";
import { isWhole, type Targeting } from "../../prior/selection.js";
import type { StoredOutput } from "../../state/state.js";
import { storable } from "../../state/storable.js";
import { identical } from "../../values/equality.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { nullValue, type Value } from "../../values/value.js";
import type { OutputChange } from "../plan.js";
import type { PlannedValues } from "./planned-values.js";

export function outputDelete(name: string, { value: before, sensitive: beforeSensitive }: StoredOutput): OutputChange {
  return { name, action: "delete", before, after: nullValue(), beforeSensitive, afterSensitive: false };
}

function outputChange({ name, sensitive }: Output, stored: StoredOutput | undefined, after: Value): OutputChange {
  const before = stored?.value ?? nullValue();
  const sides = { name, before, after, beforeSensitive: stored?.sensitive ?? false, afterSensitive: sensitive };
  // State keeps no output that is null.
  if (after.kind === "null" && before.kind === "null") return { ...sides, action: "no-op", after: before };
  if (!stored) return { ...sides, action: "create" };
  const isSame = isWhollyKnown(after) && identical(before, after) && stored.sensitive === sensitive;
  return { ...sides, action: isSame ? "no-op" : "update" };
}

/** One that failed is left out. */
export async function outputChanges(planned: PlannedValues, targeting: Targeting): Promise<OutputChange[]> {
  const { root, reader, context, selection } = planned;
  const { outputs } = context.graph.root.module;
  const changes: OutputChange[] = [];
  for (const name of [...new Set([...outputs.keys(), ...reader.state.outputs.keys()])].sort()) {
    const [output, stored] = [outputs.get(name), reader.state.outputs.get(name)];
    if (!output) {
      if (stored && isWhole(targeting)) changes.push(outputDelete(name, stored));
      continue;
    }
    const node = context.graph.node(root.node, `output.${name}`);
    if (!selection.wants(node)) continue;
    const { value, errors } = await root.cell(node);
    if (errors.length === 0) changes.push(outputChange(output, stored, storable(value)));
  }
  return changes;
}

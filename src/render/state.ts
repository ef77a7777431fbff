import { compareInstances, formatInstance } from "../addresses/instance.js";
import type { ProviderSource } from "../addresses/provider.js";
import { present } from "../base/diagnostic.js";
import { stateWithCopiesHidden, type StoredRemoteSecrets } from "../plan/secret-copies.js";
import type { ProviderSchema } from "../providers/provider.js";
import { keyOf, type State, type StoredObject, type StoredOutput } from "../state/state.js";
import { formatValue } from "../values/literal.js";
import { withMarks } from "../values/marks.js";
import { formatNumber } from "../values/number.js";
import { compareText, sortedByKey } from "../values/text.js";
import { DYNAMIC } from "../values/types.js";
import { SENSITIVE, type Value } from "../values/value.js";
import { compareValues } from "./diff/compare.js";
import type { DiffStyle } from "./diff/difference.js";
import { blockHeader, compareObject, sidesOf } from "./diff/object.js";
import { printBlock, printValue, type Layout } from "./diff/print.js";
import { printable } from "./text.js";

/** A state with its objects' attributes decoded and marked, by key. */
export type DecodedState = Readonly<{
  state: State;
  values: ReadonlyMap<string, Value>;
  schemas: ReadonlyMap<ProviderSource, ProviderSchema>;
  remoteSecrets?: readonly StoredRemoteSecrets[];
}>;

const layoutFor = (style: DiffStyle): Layout => ({ style, indent: "", symbols: false, whole: true });

export function objectsInOrder(state: State): StoredObject[] {
  return [...state.objects.values()].sort(
    (a, b) => compareInstances(a.address, b.address) || compareText(a.deposed ?? "", b.deposed ?? ""),
  );
}

function forDisplay(decoded: DecodedState): DecodedState {
  const { values, outputs } = stateWithCopiesHidden(decoded.state, decoded.values, decoded.remoteSecrets);
  return { ...decoded, values, state: Object.assign(decoded.state.clone(), { outputs }) };
}

function renderObject(object: StoredObject, { values, schemas }: DecodedState, style: DiffStyle): string {
  const { address, deposed, tainted, provider } = object;
  const value = present(values.get(keyOf(object)), "an object's value");
  const schema = present(schemas.get(provider.source)?.resource(address.mode, address.type), "an object's schema");
  const difference = compareObject({ address, before: value, after: value }, schema.block, style);
  const remark = deposed ? ` (deposed object ${deposed})` : tainted && " (tainted)";
  const heading = printable(`# ${formatInstance(address)}:${remark || ""}`);
  return `${heading}\n${blockHeader(address)} ${printBlock(difference, layoutFor(style))}\n`;
}

export function renderStoredObject(object: StoredObject, decoded: DecodedState, style: DiffStyle): string {
  return renderObject(object, forDisplay(decoded), style);
}

export function* renderState(given: DecodedState, style: DiffStyle): Generator<string> {
  const decoded = forDisplay(given);
  const { objects, outputs } = decoded.state;
  if (objects.size + outputs.size === 0) yield "The state is empty.\n";
  for (const [index, object] of objectsInOrder(decoded.state).entries()) {
    yield (index > 0 ? "\n" : "") + renderObject(object, decoded, style);
  }
  if (outputs.size > 0) yield "\n\nOutputs:\n\n";
  for (const [name, output] of sortedByKey(outputs)) {
    const value = output.sensitive ? withMarks(output.value, SENSITIVE) : output.value;
    const sides = sidesOf(value, value, style);
    yield `${printable(name)} = ${printValue(compareValues(sides, DYNAMIC), layoutFor(style), false)}\n`;
  }
}

/** As an expression that would give the value. */
export function renderValue(value: Value): string {
  return `${printable(formatValue(value))}\n`;
}

export function renderOutputs(outputs: ReadonlyMap<string, StoredOutput>, { showSensitive }: DiffStyle): string {
  const lines = [...sortedByKey(outputs)].map(
    ([name, { value, sensitive }]) =>
      `${printable(name)} = ${sensitive && !showSensitive ? "<sensitive>\n" : renderValue(value)}`,
  );
  return lines.join("");
}

/** The exact text, for scripts. Only a string, a number or a boolean has one. */
export function rawText(value: Value): string | undefined {
  if (value.kind === "number") return formatNumber(value.value);
  return value.kind === "string" || value.kind === "bool" ? String(value.value) : undefined;
}

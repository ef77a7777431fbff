import type { Node, Scalar, YAMLMap } from "yaml";
import { ConversionError, convert } from "../../values/convert.js";
import { MAX_NESTING, tooDeep } from "../../values/error.js";
import { wellFormed } from "../../values/text.js";
import { isTooDeep } from "../../values/type-operations.js";
import { STRING } from "../../values/types.js";
import { isMapping, nullValue, objectValue, tupleValue, type Value } from "../../values/value.js";
import { refusal, type FunctionError } from "./function.js";
import { yamlLibrary } from "./libraries.js";
import { lineOf, parseYaml } from "./yaml-document.js";
import { scalarValue, STANDARD_TAG, type ScalarStyle } from "./yaml-scalars.js";

/** A few lines of aliases to aliases can stand for billions of values. */
const MAX_VALUES = 5_000_000;

const STYLES: Readonly<Record<Scalar.Type, ScalarStyle>> = {
  PLAIN: "plain",
  QUOTE_SINGLE: "quoted",
  QUOTE_DOUBLE: "quoted",
  BLOCK_FOLDED: "block",
  BLOCK_LITERAL: "block",
};

class Decoder {
  private readonly anchors = new Map<string, Readonly<{ value: Value; size: number }>>();
  private size = 0;

  constructor(private readonly source: string) {}

  private refuse(node: Node, problem: string): FunctionError {
    return refusal(`on line ${lineOf(this.source, node.range?.[0] ?? 0)}, ${problem}`, 0);
  }

  private scalar(node: Scalar): Value {
    const style = STYLES[node.type ?? "PLAIN"];
    // The library ends a block scalar with a line break even where the text stops without one.
    const isCutOff = style === "block" && node.range?.[1] === this.source.length && !/\n *$/.test(this.source);
    const text = node.source ?? "";
    if (wellFormed(text) !== text) throw this.refuse(node, "an escape stands for no Unicode character");
    const value = scalarValue(isCutOff ? text.replace(/\n$/, "") : text, node.tag, style);
    if (!value) throw this.refuse(node, "a scalar has an unsupported tag or cannot be held in a value");
    return value;
  }

  private mapping(node: YAMLMap, depth: number): Value {
    const entries = new Map<string, Value>();
    for (const pair of node.items) {
      const key = convert(this.decode(pair.key, depth), STRING);
      if (key instanceof ConversionError || key.kind !== "string") throw this.refuse(node, "a key is not a string");
      const value = this.decode(pair.value, depth);
      if (key.value !== "<<") entries.set(key.value, value);
      else for (const [name, entry] of this.merged(node, value)) entries.set(name, entry);
    }
    return objectValue(entries);
  }

  /** As in OpenTofu, and unlike in the specification, the last mention of a key wins. */
  private merged(node: YAMLMap, value: Value): [string, Value][] {
    return (value.kind === "tuple" ? value.items : [value]).flatMap((mapping) => {
      if (!isMapping(mapping)) throw this.refuse(node, "only a mapping, or a list of them, can be merged with <<");
      return [...mapping.entries];
    });
  }

  decode(node: unknown, depth: number): Value {
    const { isAlias, isMap, isNode, isScalar } = yamlLibrary();
    if (!isNode(node)) return nullValue();
    if (depth > MAX_NESTING) throw tooDeep();
    if (isAlias(node)) {
      const target = this.anchors.get(node.source);
      if (!target) throw this.refuse(node, "an alias names no anchor that is complete before it");
      if ((this.size += target.size) > MAX_VALUES)
        throw this.refuse(node, `aliases expand to more than ${MAX_VALUES} values`);
      return target.value;
    }
    const before = this.size++;
    if (node.anchor) this.anchors.delete(node.anchor);
    let value: Value;
    if (isScalar(node)) value = this.scalar(node);
    else if (node.tag && node.tag !== STANDARD_TAG + (isMap(node) ? "map" : "seq"))
      throw this.refuse(node, "the tag is not supported");
    else if (isMap(node)) value = this.mapping(node, depth + 1);
    else value = tupleValue(node.items.map((item) => this.decode(item, depth + 1)));
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - before });
    return value;
  }
}

export function decodeYaml(text: string): Value {
  const { document, source } = parseYaml(text);
  const value = new Decoder(source).decode(document.contents, 0);
  if (isTooDeep(value.type)) throw tooDeep();
  return value;
}

import { quoteText } from "../../values/text.js";
import { objectType, STRING } from "../../values/types.js";
import { listValue, objectValue, stringValue, type Value } from "../../values/value.js";
import { FunctionError, refusal } from "./function.js";

const FIELD = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n|$)/y;

function readRows(source: string): string[][] {
  const text = source.replace(/\r(\n|$)/g, "$1");
  const rows: string[][] = [];
  let row: string[] = [];
  for (let at = 0; at < text.length || row.length > 0; at = FIELD.lastIndex) {
    FIELD.lastIndex = at;
    const [whole, quoted, bare = "", ending] = FIELD.exec(text) ?? [];
    if (whole === undefined)
      throw refusal(`a quote is out of place on line ${text.slice(0, at).split("\n").length}`, 0);
    if (whole === "\n" && row.length === 0) continue;
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (ending === ",") continue;
    rows.push(row);
    row = [];
  }
  return rows;
}

/** RFC 4180 text with a header line, as a list of objects. */
export function decodeCsv(source: string): Value {
  const [names, ...rows] = readRows(source);
  if (!names) throw refusal("there is no header line", 0);
  const lastColumns = new Map(names.map((name, column) => [name, column]));
  const repeated = names.find((name, column) => lastColumns.get(name) !== column);
  if (repeated !== undefined) {
    throw new FunctionError(`two columns are named ${quoteText(repeated)}`, 0, "two columns have the same name");
  }
  const objects = rows.map((row, at) => {
    if (row.length !== names.length) throw refusal(`row ${at + 1} does not have as many fields as the header`, 0);
    return objectValue(names.map((name, column) => [name, stringValue(row[column] ?? "")]));
  });
  return listValue(objectType(names.map((name) => [name, STRING])), objects);
}

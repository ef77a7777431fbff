// Parses YAML as leniently as the stock engines do. They follow libyaml, for which indentation does not matter
// inside brackets or quotes; the library follows the specification, for which it does.
import type { Document, YAMLError } from "yaml";
import { FunctionError, refusal } from "./function.js";
import { yamlLibrary } from "./libraries.js";

const OPTIONS = { schema: "failsafe", uniqueKeys: false, prettyErrors: false, logLevel: "silent" } as const;
/** Each repair costs another parse. */
const MAX_REPAIRS = 200;
const FLOW_TOKEN = /(?<![^\s[{,:])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|(?<=\s)#[^\n]*|[[\]{}]/gs;
const CONTROL = /(?![\t\n\r\x85])\p{Cc}/u;

export const lineOf = (source: string, offset: number): number => source.slice(0, offset).split("\n").length;

/** The source with the bracketed or quoted text around `offset` indented further, if there is any. */
function indented(source: string, document: Document, offset: number): string | undefined {
  const { isCollection, isScalar, visit } = yamlLibrary();
  let start = -1;
  visit(document, (_key, node) => {
    if (!(isCollection(node) && node.flow) && !(isScalar(node) && node.type?.startsWith("QUOTE"))) return undefined;
    if (node.range && node.range[0] < offset) [start] = node.range;
    return visit.SKIP;
  });
  if (start < 0) return undefined;
  let depth = 0;
  for (const { 0: token, index } of source.slice(start).matchAll(FLOW_TOKEN)) {
    depth += Number("[{".includes(token)) - Number("]}".includes(token));
    if (depth > 0) continue;
    const end = start + index + token.length;
    if (end < offset) return undefined;
    const margin = " ".repeat(start - source.lastIndexOf("\n", start));
    return source.slice(0, start) + source.slice(start, end).replaceAll("\n", `\n${margin}`) + source.slice(end);
  }
  return undefined;
}

const matters = ({ message }: YAMLError): boolean => !message.startsWith("Comments must be separated");

/** The one document in the text, and the text that its offsets refer to. */
export function parseYaml(given: string): Readonly<{ document: Document; source: string }> {
  if (CONTROL.test(given))
    throw refusal(`there is a control character on line ${lineOf(given, given.search(CONTROL))}`, 0);
  let source = given;
  let previousLine = 0;
  for (let repairs = 0; ; repairs++) {
    const [document, another] = yamlLibrary().parseAllDocuments(source, OPTIONS);
    const error = document?.errors.find(matters);
    if (!document || (another && !error)) throw refusal("exactly one YAML document is required", 0);
    if (!error) return { document, source };
    const line = lineOf(source, error.pos[0]);
    const mayHelp = ["BAD_INDENT", "MISSING_CHAR"].includes(error.code) && line > previousLine && repairs < MAX_REPAIRS;
    const repaired = mayHelp ? indented(source, document, error.pos[0]) : undefined;
    if (repaired === undefined) {
      const place = `the YAML is not valid on line ${line}`;
      throw new FunctionError(`${place}: ${error.message}`, 0, place);
    }
    [source, previousLine] = [repaired, line];
  }
}

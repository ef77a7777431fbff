import type { RE2JS } from "re2js";
import { messageOf } from "../../base/diagnostic.js";
import { DYNAMIC, listType, STRING, type Type } from "../../values/types.js";
import { listValue, nullValue, objectValue, stringValue, tupleValue, type Value } from "../../values/value.js";
import { elementOf, text, textAt, type FunctionTable } from "./arguments.js";
import { FunctionError, refusal } from "./function.js";
import { regexLibrary } from "./libraries.js";

type Pattern = Readonly<{ program: RE2JS; names: ReadonlyMap<string, number>; groups: number }>;
/** `groups` starts with the whole match; a group that took no part is null. */
type Match = Readonly<{ start: number; end: number; groups: readonly (string | null)[] }>;

const recent = new Map<string, Pattern>();

function compile(source: string, position: number): Pattern {
  let pattern = recent.get(source);
  if (pattern) return pattern;
  const { RE2JS } = regexLibrary();
  try {
    const program = RE2JS.compile(source);
    pattern = { program, names: new Map(Object.entries(program.namedGroups())), groups: program.groupCount() };
  } catch (error) {
    throw new FunctionError(messageOf(error), position, "the regular expression is not valid");
  }
  if (recent.size >= 500) recent.clear();
  recent.set(source, pattern);
  return pattern;
}

/** An empty match right after another match does not count. */
function* matches({ program, groups }: Pattern, subject: string): Generator<Match, undefined> {
  const matcher = program.matcher(subject);
  let previousEnd = -1;
  for (let from = 0; from <= subject.length && matcher.find(from);) {
    const [start, end] = [matcher.start(), matcher.end()];
    if (end > previousEnd)
      yield { start, end, groups: Array.from({ length: groups + 1 }, (_, at) => matcher.group(at)) };
    previousEnd = end;
    from = end > start ? end : end + ((subject.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

function captured({ names, groups }: Pattern, found: Match["groups"]): Value {
  const group = (at: number): Value => {
    const part = found[at];
    return typeof part === "string" ? stringValue(part) : nullValue(STRING);
  };
  if (groups === 0) return group(0);
  if (names.size === 0) return tupleValue(Array.from({ length: groups }, (_, at) => group(at + 1)));
  if (names.size < groups) throw refusal("either all groups have names or none has", 0);
  return objectValue(Array.from(names, ([name, at]) => [name, group(at)]));
}

const capturedType = ([source]: readonly Value[]): Type =>
  source?.kind === "string" ? captured(compile(source.value, 0), []).type : DYNAMIC;

const GROUP_REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

function replaceMatches(subject: string, pattern: Pattern, template: string): string {
  let result = "";
  let copied = 0;
  for (const { start, end, groups } of matches(pattern, subject)) {
    result += subject.slice(copied, start);
    result += template.replace(GROUP_REFERENCE, (_whole, bare?: string, braced?: string) => {
      const name = bare ?? braced;
      if (name === undefined) return "$";
      return groups[/^(0|[1-9]\d*)$/.test(name) ? Number(name) : (pattern.names.get(name) ?? -1)] ?? "";
    });
    copied = end;
  }
  return result + subject.slice(copied);
}

export const REGEX_FUNCTIONS: FunctionTable = {
  regex: {
    parameters: [text("pattern"), text("string")],
    returns: capturedType,
    call(args) {
      const pattern = compile(textAt(args, 0), 0);
      const [first] = matches(pattern, textAt(args, 1));
      if (!first) throw refusal("the pattern matches no part of the string");
      return captured(pattern, first.groups);
    },
  },
  regexall: {
    parameters: [text("pattern"), text("string")],
    returns: (args) => listType(capturedType(args)),
    call(args, _context, type) {
      const pattern = compile(textAt(args, 0), 0);
      return listValue(
        elementOf(type),
        Array.from(matches(pattern, textAt(args, 1)), ({ groups }) => captured(pattern, groups)),
      );
    },
  },
  replace: {
    parameters: [text("str"), text("substr"), text("replace")],
    returns: STRING,
    call(args) {
      const [subject, search, replacement] = [textAt(args, 0), textAt(args, 1), textAt(args, 2)];
      if (search.length > 1 && search.startsWith("/") && search.endsWith("/")) {
        return stringValue(replaceMatches(subject, compile(search.slice(1, -1), 1), replacement));
      }
      return stringValue((search === "" ? ["", ...subject, ""] : subject.split(search)).join(replacement));
    },
  },
};

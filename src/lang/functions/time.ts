import { integerValue } from "../../values/arithmetic.js";
import { NUMBER, STRING } from "../../values/types.js";
import { stringValue, unknownValue, type Value } from "../../values/value.js";
import { text, textAt, textFunction, type FunctionTable } from "./arguments.js";
import { FunctionError, refusal } from "./function.js";
import {
  formatOffset,
  formatTimestamp,
  padded,
  parseDuration,
  timestampFrom,
  wallClock,
  type Timestamp,
} from "./timestamps.js";

const RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
/** `timecmp` also takes an hour of one digit, and a comma before the fraction. */
const LOOSE_RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/;

function parseTimestamp(text: string, position: number, syntax: RegExp = RFC_3339): Timestamp {
  const match = syntax.exec(text);
  const timestamp = match && timestampFrom(match.slice(1));
  if (!timestamp) throw refusal("this is not a valid RFC 3339 timestamp, such as 2024-02-29T23:05:09Z", position);
  return timestamp;
}

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** For each letter, what one, two, three or more of it stand for. */
function dateFields(timestamp: Timestamp): Readonly<Record<string, readonly (string | undefined)[]>> {
  const date = wallClock(timestamp);
  const { offset } = timestamp;
  const shortAndLong = (number: number): string[] => [String(number), padded(number, 2)];
  const [month, weekday, hour] = [MONTHS[date.getUTCMonth()], DAYS[date.getUTCDay()], date.getUTCHours()];
  const [compactZone, zone] = [formatOffset(offset, ""), formatOffset(offset, ":")];
  return {
    Y: [undefined, padded(date.getUTCFullYear() % 100, 2), undefined, padded(date.getUTCFullYear(), 4)],
    M: [...shortAndLong(date.getUTCMonth() + 1), month?.slice(0, 3), month],
    D: shortAndLong(date.getUTCDate()),
    E: [undefined, undefined, weekday?.slice(0, 3), weekday],
    h: shortAndLong(hour),
    H: shortAndLong(hour % 12 || 12),
    A: [undefined, hour < 12 ? "AM" : "PM"],
    a: [undefined, hour < 12 ? "am" : "pm"],
    m: shortAndLong(date.getUTCMinutes()),
    s: shortAndLong(date.getUTCSeconds()),
    Z: [offset === 0 ? "Z" : zone, undefined, offset === 0 ? "UTC" : compactZone, compactZone, zone],
  };
}

const DATE_TOKEN = /''|'(?:[^']|'')*'?|([a-zA-Z])\1*/g;

function formatDate(template: string, timestamp: Timestamp): string {
  const fields = dateFields(timestamp);
  return template.replace(DATE_TOKEN, (token, letter?: string) => {
    if (token === "''") return "'";
    if (!letter) {
      if (token.length === 1 || !token.endsWith("'")) throw refusal("a quote in the format is not closed", 0);
      return token.slice(1, -1).replaceAll("''", "'");
    }
    const field = fields[letter]?.[token.length - 1];
    if (field !== undefined) return field;
    throw new FunctionError(`"${token}" stands for no part of a date; put plain text in single quotes`, 0);
  });
}

function addDuration(time: string, duration: string): string {
  const { nanoseconds, offset } = parseTimestamp(time, 0);
  const added = parseDuration(duration);
  if (added === undefined)
    throw refusal('this is not a duration such as "1h30m"; the units are ns, us, ms, s, m and h', 1);
  return formatTimestamp({ nanoseconds: nanoseconds + added, offset });
}

function compare(args: readonly Value[]): Value {
  const [a = 0n, b = 0n] = [0, 1].map((at) => parseTimestamp(textAt(args, at), at, LOOSE_RFC_3339).nanoseconds);
  return integerValue(Math.sign(Number(a - b)));
}

export const TIME_FUNCTIONS: FunctionTable = {
  timestamp: {
    parameters: [],
    returns: STRING,
    impure: true,
    call: () => stringValue(`${new Date().toISOString().slice(0, 19)}Z`),
  },
  plantimestamp: {
    parameters: [],
    returns: STRING,
    nullable: true,
    call: (_args, { planTimestamp }) =>
      planTimestamp ? stringValue(formatTimestamp(parseTimestamp(planTimestamp, 0))) : unknownValue(STRING),
  },
  formatdate: textFunction(["format", "time"], (template, time) => formatDate(template, parseTimestamp(time, 1))),
  timeadd: { ...textFunction(["timestamp", "duration"], addDuration), nullable: true },
  timecmp: { parameters: [text("timestamp_a"), text("timestamp_b")], returns: NUMBER, call: compare },
};

// Moments and durations, to the nanosecond.

const SECOND = 1_000_000_000n;

/** `offset` is the minutes by which the written time is ahead of UTC. */
export type Timestamp = Readonly<{ nanoseconds: bigint; offset: number }>;

/** The fields as written: year, month, day, hour, minute, second, fraction, and a zone as `Z` or `+01:00`. */
export function timestampFrom(fields: readonly (string | undefined)[]): Timestamp | undefined {
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = fields.map((field) => Number(field ?? 0));
  const [fraction = "", zone = "Z"] = fields.slice(6);
  const [zoneHour, zoneMinute] = [Number(zone.slice(1, 3)), Number(zone.slice(4))];
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (date.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return undefined;
  if (zoneHour > 24 || zoneMinute > 60) return undefined;
  const offset = (zone.startsWith("-") ? -1 : 1) * (zoneHour * 60 + zoneMinute);
  const seconds = date.getTime() / 1000 + hour * 3600 + (minute - offset) * 60 + second;
  return { nanoseconds: BigInt(seconds) * SECOND + BigInt(fraction.slice(0, 9).padEnd(9, "0")), offset };
}

/** A date whose UTC fields are the timestamp's local ones. */
export function wallClock({ nanoseconds, offset }: Timestamp): Date {
  const seconds = nanoseconds / SECOND - (nanoseconds % SECOND < 0n ? 1n : 0n);
  return new Date((Number(seconds) + offset * 60) * 1000);
}

export const padded = (number: number, width: number): string =>
  (number < 0 ? "-" : "") + String(Math.abs(number)).padStart(width, "0");

export function formatOffset(offset: number, separator: string): string {
  const minutes = Math.abs(offset);
  return `${offset < 0 ? "-" : "+"}${padded(Math.floor(minutes / 60), 2)}${separator}${padded(minutes % 60, 2)}`;
}

/** As RFC 3339, to the second. */
export function formatTimestamp(timestamp: Timestamp): string {
  const date = wallClock(timestamp);
  const zone = timestamp.offset === 0 ? "Z" : formatOffset(timestamp.offset, ":");
  return padded(date.getUTCFullYear(), 4) + date.toISOString().slice(-20, -5) + zone;
}

const UNITS: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  h: 3600e9,
};
const DURATION_PART = /(?=\.?\d)(\d*)(?:\.(\d*))?([^\d.]+)/gy;

/** The nanoseconds in a duration such as `-1h30.5m`. */
export function parseDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0n;
  let total = 0n;
  let read = 0;
  for (const [part, whole = "", fraction = "", name = ""] of unsigned.matchAll(DURATION_PART)) {
    const unit = Object.hasOwn(UNITS, name) ? UNITS[name] : undefined;
    if (!unit) return undefined;
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * BigInt(unit) + BigInt(Math.trunc(Number(digits) * (unit / 10 ** digits.length)));
    read += part.length;
  }
  const signed = text.startsWith("-") ? -total : total;
  return read > 0 && read === unsigned.length && BigInt.asIntN(64, signed) === signed ? signed : undefined;
}

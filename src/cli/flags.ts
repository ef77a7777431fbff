import type { NextCommand } from "../base/diagnostic.js";

/** A mistake on the command line. `near` offers the names that `word` may have been meant as. */
export class UsageError extends Error {
  constructor(
    readonly summary: string,
    detail: string,
    readonly near?: Readonly<{ word: string; names: readonly string[] }>,
    readonly next?: readonly NextCommand[],
  ) {
    super(detail);
  }
}

export type Flag<T = unknown> = Readonly<{
  name: string;
  /** What help shows after `=`. A boolean flag has none. */
  placeholder?: string;
  help: string;
  /** What `parse` takes, for the message when it gives undefined. */
  expects: string;
  parse(text: string): T | undefined;
}>;

export type GivenFlag = Readonly<{ name: string; text: string; bare: boolean }>;

export function booleanFlag(name: string, help: string): Flag<boolean> {
  const parse = (text: string): boolean | undefined => {
    if (/^(1|t|true)$/i.test(text)) return true;
    return /^(0|f|false)$/i.test(text) ? false : undefined;
  };
  return { name, help, expects: "true or false", parse };
}

export function textFlag(name: string, placeholder: string, help: string): Flag<string> {
  return { name, placeholder, help, expects: "text", parse: (text) => text };
}

/** For a file that is written. A slip must not write over state, its backup or configuration. */
export function resultFileFlag(name: string, help: string): Flag<string> {
  const parse = (text: string): string | undefined =>
    text === "" || /\.(?:tf|tofu|tfvars|hcl)(?:\.json)?$|\.tfstate\b/i.test(text) ? undefined : text;
  return { name, placeholder: "FILE", help, expects: "the name of a file that is not state or configuration", parse };
}

export function choiceFlag<T extends string>(name: string, choices: readonly T[], help: string): Flag<T> {
  const parse = (text: string): T | undefined => choices.find((choice) => choice === text);
  return { name, placeholder: choices.join("|"), help, expects: `one of ${choices.join(", ")}`, parse };
}

export function countFlag(name: string, help: string): Flag<number> {
  const parse = (text: string): number | undefined => (/^0*[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined);
  return { name, placeholder: "N", help, expects: "a whole number above 0", parse };
}

const UNIT_MS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|\u00b5s|ms|s|m|h)/gy;

/** In Go's notation, such as `1h30m`. Gives milliseconds. */
export function durationFlag(name: string, help: string): Flag<number> {
  const parse = (text: string): number | undefined => {
    if (text === "0") return 0;
    const parts = [...text.matchAll(DURATION_PART)];
    if (!text || parts.map(([part]) => part).join("") !== text) return undefined;
    return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  };
  return { name, placeholder: "DURATION", help, expects: "a duration such as 30s, 5m or 1h30m", parse };
}

/** The flags of one command line, in the order given. */
export class Flags {
  constructor(readonly given: readonly GivenFlag[]) {}

  all<T>(flag: Flag<T>): T[] {
    return this.given.flatMap(({ name, text }) => {
      const value = name === flag.name ? flag.parse(text) : undefined;
      return value === undefined ? [] : [value];
    });
  }

  /** The last one wins. */
  get<T>(flag: Flag<T>): T | undefined {
    return this.all(flag).at(-1);
  }

  has(flag: Flag): boolean {
    return this.given.some(({ name }) => name === flag.name);
  }
}

/** A stock engine's flag that rewild lacks, with what to do instead. */
export type Unsupported = Readonly<Record<string, string>>;

export function parseArguments(
  words: readonly string[],
  known: readonly Flag[],
  unsupported: Unsupported = {},
): { flags: Flags; operands: string[] } {
  const given: GivenFlag[] = [];
  const operands: string[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") {
      operands.push(...rest.splice(0));
      continue;
    }
    const [, name, inline] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const flag = known.find((candidate) => candidate.name === name);
    // After the first operand, only a known flag is one: an id to import may begin with a dash.
    if (name === undefined || (!flag && operands.length > 0)) operands.push(word);
    else if (!flag) throw unknownFlag(name, known, unsupported);
    else {
      const bare = inline === undefined && flag.placeholder === undefined;
      const text = bare ? "true" : (inline ?? rest.shift());
      if (text === undefined) {
        throw new UsageError("Missing flag value", `-${name} needs a value, as in -${name}=${flag.placeholder}.`);
      }
      if (flag.parse(text) === undefined) throw new UsageError("Invalid flag value", `-${name} takes ${flag.expects}.`);
      given.push({ name, text, bare });
    }
  }
  return { flags: new Flags(given), operands };
}

function unknownFlag(name: string, known: readonly Flag[], unsupported: Unsupported): UsageError {
  if (Object.hasOwn(unsupported, name)) {
    return new UsageError("Unsupported flag", `rewild does not support -${name}. ${unsupported[name]}`);
  }
  if (name === "chdir") return new UsageError("Misplaced flag", "Put -chdir=DIR before the command's name.");
  const names = known.map((flag) => `-${flag.name}`);
  return new UsageError("Unknown flag", `This command has no flag -${name}.`, { word: `-${name}`, names });
}

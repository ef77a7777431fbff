/** A version such as `1.2.3-beta.1`. `given` is how many of the three numbers were written. */
export type Version = Readonly<{
  numbers: readonly [number, number, number];
  given: number;
  prerelease: string;
  metadata: string;
}>;

/** In the order that the lock file lists them for one version. */
const OPERATORS = [">", ">=", "=", "~>", "<=", "<", "!="] as const;

export type Constraint = Readonly<{ operator: (typeof OPERATORS)[number]; version: Version }>;

const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([\w.-]+))?(?:\+([\w.-]+))?$/;

export function parseVersion(text: string): Version | undefined {
  const match = VERSION.exec(text);
  if (!match) return undefined;
  const [, major, minor, patch, prerelease = "", metadata = ""] = match;
  const given = [major, minor, patch].filter((part) => part !== undefined).length;
  return { numbers: [Number(major), Number(minor ?? 0), Number(patch ?? 0)], given, prerelease, metadata };
}

function formatVersion({ numbers, prerelease, metadata }: Version): string {
  return numbers.join(".") + (prerelease && `-${prerelease}`) + (metadata && `+${metadata}`);
}

function comparePrereleases(a: string, b: string): number {
  if (a === b) return 0;
  if (!a || !b) return a ? -1 : 1;
  const [left, right] = [a.split("."), b.split(".")];
  for (const [index, part] of left.entries()) {
    const other = right[index];
    if (other === undefined) return 1;
    if (part === other) continue;
    const [numeric, otherNumeric] = [/^\d+$/.test(part), /^\d+$/.test(other)];
    if (numeric && otherNumeric) return Number(part) - Number(other);
    if (numeric !== otherNumeric) return numeric ? -1 : 1;
    return part < other ? -1 : 1;
  }
  return -1;
}

function compareVersions(a: Version, b: Version): number {
  const [x, y] = [a.numbers, b.numbers];
  return x[0] - y[0] || x[1] - y[1] || x[2] - y[2] || comparePrereleases(a.prerelease, b.prerelease);
}

/** `>= 1.2, < 2`. Undefined when the text is not a list of constraints. */
export function parseConstraints(text: string): Constraint[] | undefined {
  if (text.trim() === "") return [];
  const constraints: Constraint[] = [];
  for (const part of text.split(",")) {
    const [, written = "=", rest = ""] = /^(>=|<=|~>|!=|[=<>])?\s*(.*)$/s.exec(part.trim()) ?? [];
    const operator = OPERATORS.find((candidate) => candidate === written);
    const version = parseVersion(rest);
    if (!operator || !version) return undefined;
    constraints.push({ operator, version });
  }
  return constraints;
}

/** `~> 1` means `~> 1.0` for a provider, but has no upper bound for a module or for the engine. */
export type Versioned = "provider" | "module" | "engine";

function meets(candidate: Version, { operator, version }: Constraint, subject: Versioned): boolean {
  const order = compareVersions(candidate, version);
  switch (operator) {
    case "=":
      return order === 0;
    case "!=":
      return order !== 0;
    case ">":
      return order > 0;
    case ">=":
      return order >= 0;
    case "<":
      return order < 0;
    case "<=":
      return order <= 0;
    case "~>": {
      const fixed = Math.max(version.given - 1, subject === "provider" ? 1 : 0);
      return order >= 0 && version.numbers.slice(0, fixed).every((part, index) => candidate.numbers[index] === part);
    }
  }
}

/** A prerelease is chosen only when a constraint names it exactly. */
export function satisfies(text: string, constraints: readonly Constraint[], subject: Versioned): boolean {
  const version = parseVersion(text);
  if (!version) return false;
  const named = (constraint: Constraint): boolean => constraint.operator === "=" && meets(version, constraint, subject);
  if (version.prerelease && !constraints.some(named)) return false;
  return constraints.every((constraint) => meets(version, constraint, subject));
}

export function newestSatisfying(
  versions: Iterable<string>,
  constraints: readonly Constraint[],
  subject: Versioned,
): string | undefined {
  let best: { text: string; version: Version } | undefined;
  for (const text of versions) {
    const version = parseVersion(text);
    if (!version || !satisfies(text, constraints, subject)) continue;
    if (!best || compareVersions(version, best.version) > 0) best = { text, version };
  }
  return best?.text;
}

function formatConstraint({ operator, version }: Constraint): string {
  if (operator === "~>" && version.given < 3) return `~> ${version.numbers[0]}.${version.numbers[1]}`;
  return operator === "=" ? formatVersion(version) : `${operator} ${formatVersion(version)}`;
}

/** The one spelling that the stock engines accept in a lock file. */
export function formatConstraints(constraints: readonly Constraint[]): string {
  const rank = ({ operator, version }: Constraint): number =>
    OPERATORS.indexOf(operator) * 2 + (operator === "~>" && version.given < 3 ? 1 : 0);
  const sorted = constraints.toSorted((a, b) => compareVersions(a.version, b.version) || rank(a) - rank(b));
  return [...new Set(sorted.map(formatConstraint))].join(", ");
}

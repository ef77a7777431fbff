// No compiler checks a caller in JavaScript, and a misspelt `dryRun` or `targets` would delete what was meant to stay.
import { messageOf, refuseOption, type Diagnostics } from "../base/diagnostic.js";
import { suggestion } from "../base/suggest.js";
import { isRecord } from "../config/json.js";
import type { PlanMode } from "../plan/plan.js";

const isText = (value: unknown): value is string => typeof value === "string";
const isVariableArgument = (value: unknown): boolean =>
  isRecord(value) && ("file" in value ? isText(value.file) : isText(value.name) && isText(value.text));

const MODES: readonly unknown[] = ["normal", "destroy", "refresh-only"] satisfies PlanMode[];

/** Each kind of option: what it must be, and the test of that. */
const KINDS = {
  string: ["of type string", isText],
  boolean: ["of type boolean", (value) => typeof value === "boolean"],
  function: ["of type function", (value) => typeof value === "function"],
  listener: ["of type function", (value) => typeof value === "function"],
  object: ["of type object", isRecord],
  strings: ["of type array, and hold only strings", (value) => Array.isArray(value) && value.every(isText)],
  duration: ["zero or more milliseconds", (value) => typeof value === "number" && value >= 0],
  count: ["a whole number, one or more", (value) => Number.isInteger(value) && Number(value) > 0],
  mode: [`one of ${MODES.join(", ")}`, (value) => MODES.includes(value)],
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
  buffer: ["a Buffer", (value) => Buffer.isBuffer(value)],
  variables: [
    "an array of { name, text } and { file }",
    (value) => Array.isArray(value) && value.every(isVariableArgument),
  ],
} as const satisfies Record<string, readonly [string, (value: unknown) => boolean]>;

type Kind = keyof typeof KINDS;

type Rule = Kind | Readonly<{ required: Kind }>;

export type Rules = Readonly<Record<string, Rule>>;

/** A rule for each of these options, so that the compiler notices one that is added without. */
export type RulesFor<Options> = {
  readonly [Name in keyof Options]-?: undefined extends Options[Name] ? Kind : Readonly<{ required: Kind }>;
};

/** What a listener throws is kept out of the engine, where it could end a run between a change and its record. */
function shielded(name: string, listener: (...given: unknown[]) => unknown, diagnostics: Diagnostics): typeof listener {
  let hasFailed = false;
  const note = (error: unknown): void => {
    if (!hasFailed)
      diagnostics.warn("listener-failed", "An event listener failed", `${name} threw: ${messageOf(error)}`);
    hasFailed = true;
  };
  return (...given) => {
    try {
      // An async listener is not waited for, but its rejection would end the process.
      const returned = listener(...given);
      if (returned instanceof Promise) returned.catch(note);
    } catch (error) {
      note(error);
    }
  };
}

/** The options as given, with their listeners shielded. Throws at one that is missing, unknown or of the wrong type. */
export function checkOptions<Options>(
  command: string,
  rules: Rules,
  options: Options,
  diagnostics: Diagnostics,
): Options {
  if (!isRecord(options)) refuseOption(`${command} takes one object of options.`);
  const known = new Map(Object.entries(rules));
  const listeners: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const rule =
      known.get(name) ?? refuseOption(`${command} has no option "${name}".${suggestion(name, known.keys())}`);
    const [wanted, fits] = KINDS[isText(rule) ? rule : rule.required];
    if (!fits(value)) refuseOption(`"${name}" must be ${wanted}.`);
    if (rule === "listener") listeners[name] = shielded(name, value as () => unknown, diagnostics);
  }
  for (const [name, rule] of known)
    if (!isText(rule) && options[name] === undefined) refuseOption(`"${name}" is required.`);
  return { ...options, ...listeners };
}

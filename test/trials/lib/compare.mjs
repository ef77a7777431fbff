// Differential trials: the builder works in a twin of the stack's folder, and the subject must get the same results.
// Every difference is written to log.txt; the row shows the first.
import assert from "node:assert/strict";
import { appendFileSync, cpSync, existsSync, readFileSync } from "node:fs";
import { APPLY, alive, crashed, read, same } from "./local.mjs";
import { firstError, succeeded } from "./trial.mjs";

/** Parses JSON without rounding to doubles. A number of over 15 digits becomes `{ number }`, cut to 100 significant digits. */
export function parseExact(text) {
  return JSON.parse(
    text.replace(
      /"(?:[^"\\]|\\.)*"|(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?/g,
      (token, sign, whole, fraction = "", power = 0) => {
        if (whole === undefined) return token;
        const digits = (whole + fraction).replace(/^0+/, "");
        if (!digits) return "0";
        const rounded = String((BigInt(digits.padEnd(101, "0").slice(0, 101)) + 5n) / 10n);
        const exponent = Number(power) + digits.length - fraction.length + rounded.length - 100;
        const kept = rounded.replace(/0+$/, "");
        const number = `${sign}0.${kept}e${exponent}`;
        return kept.length <= 15 && Math.abs(exponent) < 300 ? number : JSON.stringify({ number });
      },
    ),
  );
}

function firstDifference(actual, expected, path = "") {
  const kind = (value) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);
  if (kind(actual) === kind(expected) && ["array", "object"].includes(kind(actual))) {
    for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
      const found = firstDifference(actual[key], expected[key], `${path}.${key}`);
      if (found) return found;
    }
  } else if (actual !== expected) {
    return `${path} is ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`;
  }
}

function report(t, failures, summary) {
  if (failures.length === 0) return;
  appendFileSync(t.log, `\n${summary}:\n${failures.join("\n")}\n`);
  throw new Error(`${summary}; first ${failures[0]}`);
}

/** Compares two objects entry by entry. */
export function sameEntries(t, actual, expected, what) {
  const names = [...new Set([...Object.keys(expected), ...Object.keys(actual)])];
  const failures = names.flatMap((name) => firstDifference(actual[name], expected[name], name) ?? []);
  report(t, failures, `${failures.length} of ${names.length} ${what} differ`);
}

/** Leaves out fields that are null or empty, which JSON readers cannot tell from absent ones. */
export function pick(object = {}, ...names) {
  const isEmpty = (value) =>
    value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);
  return Object.fromEntries(names.filter((name) => !isEmpty(object[name])).map((name) => [name, object[name]]));
}

/** Random ids differ between the twins, so they are replaced by a word. */
export const withoutIds = (text) =>
  text.replace(/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, "UUID").replace(/"\d{15,19}"/g, '"ID"');

const sorted = (list) => list?.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));

/** What `show -json` says of a plan, by address. */
function planEntries(text) {
  const plan = parseExact(withoutIds(text));
  const change = (c) => ({
    ...pick(c, "actions", "before", "after", "after_unknown", "before_sensitive", "after_sensitive", "importing"),
    replace_paths: sorted(c.replace_paths),
  });
  return Object.fromEntries([
    ...(plan.resource_changes ?? []).map((r) => [
      r.address + (r.deposed ? " (deposed)" : ""),
      {
        ...change(r.change),
        ...pick(
          r,
          "previous_address",
          "module_address",
          "mode",
          "type",
          "name",
          "index",
          "provider_name",
          "action_reason",
        ),
      },
    ]),
    ...(plan.resource_drift ?? []).map((r) => [`drift of ${r.address}`, pick(r.change, "actions")]),
    ...Object.entries(plan.output_changes ?? {}).map(([name, c]) => [`output.${name}`, change(c)]),
  ]);
}

/** What a state file says, by address. */
function stateEntries(text) {
  const state = parseExact(withoutIds(text));
  return Object.fromEntries([
    ...(state.resources ?? []).flatMap((r) =>
      r.instances.map((i) => [
        [r.module, r.mode === "data" && "data", r.type, r.name].filter(Boolean).join(".") +
          (i.index_key === undefined ? "" : `[${JSON.stringify(i.index_key)}]`) +
          (i.deposed ? " (deposed)" : ""),
        {
          provider: i.provider ?? r.provider,
          ...pick(i, "status", "schema_version", "attributes", "create_before_destroy"),
          sensitive_attributes: sorted(i.sensitive_attributes ?? []),
        },
      ]),
    ),
    ...Object.entries(state.outputs ?? {}).map(([name, output]) => [
      `output.${name}`,
      pick(output, "value", "type", "sensitive"),
    ]),
  ]);
}

/**
 * Makes the twin, has the builder initialise both folders, and returns:
 * - `write(name, text)`, `remove(name)`, `edit(name, from, to)`: change both folders.
 * - `run(args, options)`: runs both engines, demands the same exit code (`options.code`, default 0), and gives `[subject's, builder's]`.
 * - `plan(...flags)`: both save a plan, and `show -json` must agree.
 * - `apply(...flags)`: the same, then both apply that plan, and `settled()` must hold.
 * - `settled()`: the two states and the two `world/` folders agree.
 * - `noDiff(...flags)`: the builder plans no change on the subject's state, and the subject none on the builder's.
 */
export async function twins(t) {
  const TWIN = "../twin";
  cpSync(t.dir, t.path(TWIN), { recursive: true });
  const inTwin = (args) => [`-chdir=${TWIN}`, ...args];
  await t.builder(["init"]);
  await t.builder(inTwin(["init"]));
  let plans = 0;

  const pair = {
    write: (name, text) => [name, `${TWIN}/${name}`].forEach((file) => t.write(file, text)),
    remove: (name) => [name, `${TWIN}/${name}`].forEach((file) => t.remove(file)),
    edit(name, from, to) {
      assert.notEqual(read(t, name).replace(from, to), read(t, name), `${name} has no ${from}`);
      pair.write(name, read(t, name).replace(from, to));
    },
    async run(args, { code = 0, ...options } = {}) {
      const expected = await t.builder(inTwin(args), { ...options, mayFail: code !== 0 });
      same(expected.code, code, `exit code of the builder's ${args.join(" ")}`);
      const actual = await t.subject(args, options);
      assert.ok(
        actual.code === code && !crashed(actual),
        `${args.join(" ")}: exit ${actual.code}, expected ${code}: ${firstError(actual.output)}`,
      );
      return [actual, expected];
    },
    async plan(...flags) {
      await pair.run(["plan", "-out=saved.plan", ...flags]);
      const [actual, expected] = (await pair.run(["show", "-json", "saved.plan"])).map(({ stdout }) =>
        planEntries(stdout),
      );
      sameEntries(t, actual, expected, `changes in plan ${++plans}`);
    },
    async apply(...flags) {
      await pair.plan(...flags);
      await pair.run(["apply", "saved.plan"]);
      pair.settled();
    },
    settled() {
      const [actual, expected] = [".", TWIN].map((folder) => stateEntries(read(t, `${folder}/terraform.tfstate`)));
      sameEntries(t, actual, expected, "state entries");
      same(alive(t), alive(t, `${TWIN}/world`), "alive");
    },
    async noDiff(...flags) {
      const plan = ["plan", "-detailed-exitcode", ...flags];
      same(
        (await t.builder(plan, { mayFail: true })).code,
        0,
        "exit code of the builder's plan on the subject's state",
      );
      same((await t.subject(inTwin(plan))).code, 0, "exit code of the subject's plan on the builder's state");
    },
  };
  return pair;
}

/** The lines of a list, without comments, as `[line number, text]`. */
function listed(t, file) {
  if (!existsSync(t.path(file))) return [];
  return readFileSync(t.path(file), "utf8")
    .split("\n")
    .map((text, index) => [index + 1, text])
    .filter(([, text]) => text.trim() && !text.startsWith("#"));
}

/**
 * The whole of most `lang-` cases. Each list has one entry a line, and may refer to what the case's own files declare.
 * - `values.txt`: expressions; line 7 becomes the output `line_7`. All outputs must be equal in the plan and in `output -json`.
 * - `errors.txt`: expressions that must each make `plan` exit 1.
 * - `invalid.txt`: the same for whole declarations, with ` ¶ ` for a line break.
 */
export async function sameLanguage(t, { flags = [], env = {} } = {}) {
  Object.assign(t.env, env);
  const output = (name, expression) => `output "${name}" {\n  value = [${expression}]\n}\n`;
  t.write(
    "values.tf",
    listed(t, "values.txt")
      .map(([line, text]) => output(`line_${line}`, text))
      .join(""),
  );
  const pair = await twins(t);

  await pair.plan(...flags);
  await pair.run([...APPLY, ...flags]);
  const [actual, expected] = (await pair.run(["output", "-json"])).map(({ stdout }) => parseExact(stdout));
  sameEntries(t, actual, expected, "outputs");

  t.write("values.tf", "locals {}\n");
  succeeded(await t.subject(["plan", ...flags]));
  const bad = [
    ...listed(t, "errors.txt").map(([, text]) => [text, output("bad", text)]),
    ...listed(t, "invalid.txt").map(([, text]) => [text, `${text.replaceAll(" ¶ ", "\n")}\n`]),
  ];
  const failures = [];
  for (const [text, source] of bad) {
    t.write("bad.tf", source);
    appendFileSync(t.log, `\n# must be an error: ${text}`);
    const result = await t.subject(["plan", ...flags], { timeout: 30 });
    if (result.code !== 1 || crashed(result))
      failures.push(`${text} (${crashed(result) ? "crashed" : `exit ${result.code}`})`);
  }
  report(t, failures, `${failures.length} of ${bad.length} errors were not reported`);
}

// The disk as a cloud: the stack's objects are the files that it keeps under live/.
import assert from "node:assert/strict";
import { readFileSync, watch } from "node:fs";
import { addresses, alive } from "./local.mjs";
import { SetupError } from "./trial.mjs";

export { addresses, build } from "./local.mjs";

/** The names of the files under live/, sorted. */
export const liveFiles = (t) => alive(t, "live");

/** Builds a stack whose apply must fail part of the way, with some files made. */
export async function buildHalf(t, ...args) {
  await t.builder(["init"]);
  const { code } = await t.builder(["apply", "-auto-approve", ...args], { mayFail: true });
  if (code === 0 || liveFiles(t).length === 0) throw new SetupError("the apply did not fail part of the way");
}

/** Replaces the first `from` in one of the stack's files. */
export function edit(t, name, from, to) {
  const text = readFileSync(t.path(name), "utf8");
  if (!text.includes(from)) throw new SetupError(`${name} does not hold ${from}`);
  t.write(
    name,
    text.replace(from, () => to),
  );
}

/** From now on, notes when each file under live/ appears or goes. Returns `assertOrder(...names)` for those moments. */
export function watchFiles(t) {
  const seen = [];
  const watcher = watch(t.path("live"), (event, name) => event === "rename" && seen.push(name));
  t.defer(() => watcher.close());
  return (...names) => {
    const found = seen.filter((name) => names.includes(name));
    assert.deepEqual(found, names, `the order was ${found.join(", ")}; it must be ${names.join(", ")}`);
  };
}

export function assertAllGone(t) {
  assert.equal(liveFiles(t).join(", "), "", `still alive: ${liveFiles(t).join(", ")}`);
  assert.equal(addresses(t).join(", "), "", `still in state: ${addresses(t).join(", ")}`);
}

export function assertNames({ output }, ...names) {
  for (const name of names) assert.ok(output.includes(name), `the output does not name ${name}`);
}

/** The output gives the file with a line number from `first` to `last`, as "main.tf:3" or "main.tf line 3". */
export function assertPointsAt({ output }, file, first, last) {
  const lines = [...output.matchAll(new RegExp(`${file}(?::|,? line )(\\d+)`, "g"))].map(([, line]) => Number(line));
  assert.ok(
    lines.some((line) => first <= line && line <= last),
    `the output does not point at ${file}, lines ${first} to ${last}`,
  );
}

/** Runs the subject, which must exit 1 with every file alive and every object in state. Returns its result. */
export async function refuses(t, args, options) {
  const [files, objects] = [liveFiles(t), addresses(t)];
  const result = await t.subject(args, options);
  const lost = (before, after) => before.filter((name) => !after.includes(name)).join(", ");
  assert.deepEqual(liveFiles(t), files, `the files changed; deleted: ${lost(files, liveFiles(t))}`);
  assert.deepEqual(addresses(t), objects, `the state changed; dropped: ${lost(objects, addresses(t))}`);
  assert.equal(result.code, 1, `exit code ${result.code}, not 1`);
  return result;
}

// Steps and assertions for the cases about what a stack leaves outside its state, and about many workspaces.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { crashed } from "./local.mjs";
import { firstError } from "./trial.mjs";

const PROGRESS = /^.*: (Refreshing state|Destroying|Still destroying|Destruction complete)\b.*$/gm;

/** Whether the text has this whole id: "pr-10" does not name "pr-1", nor "/logs/app/audit" "/logs/app". */
export const mentions = (text, id) =>
  new RegExp(`(?<![\\w-])${id.replace(/[^\w-]/g, "\\$&")}(?![\\w-]|/\\w)`).test(text);

/** Each id is in the text, outside the progress lines. A list in place of an id gives its spellings, of which one is enough. */
export function assertMentions(text, ids, what) {
  const rest = text.replace(PROGRESS, "");
  const missing = ids.map((id) => [id].flat()).filter((spellings) => !spellings.some((id) => mentions(rest, id)));
  assert.equal(missing.length, 0, `${what} does not name ${missing.map(([id]) => id).join(", ")}`);
}

/** The `alive` ids are exactly the `expected` ones. */
export function assertOnly(alive, expected, when) {
  const lost = expected.filter((id) => !alive.includes(id));
  const extra = alive.filter((id) => !expected.includes(id));
  assert.equal(lost.length, 0, `${when}, wrongly deleted: ${lost.join(", ")}`);
  assert.equal(extra.length, 0, `${when}, still alive: ${extra.join(", ")}`);
}

/** Fails unless the command ended by itself, with one of these exit codes. */
export function exited(result, codes, what) {
  assert.ok(!crashed(result), `${what}: crashed or hung: ${firstError(result.output)}`);
  assert.ok(
    [codes].flat().includes(result.code),
    `${what}: exit ${result.code}, not ${[codes].flat().join(" or ")}: ${firstError(result.output)}`,
  );
  return result;
}

/** `destroy -sweep`, with more of rewild's own flags. */
export const destroyAndSweep = (t, ...own) => t.subject(["destroy", "-auto-approve"], { own: ["-sweep", ...own] });

/** `leaks` names these ids and exits 2 or, with none given, exits 0. */
export async function assertLeaks(t, ids, what = "leaks") {
  const { output } = exited(await t.subject(["leaks"], { own: ["-detailed-exitcode"] }), ids.length > 0 ? 2 : 0, what);
  assertMentions(output, ids, what);
}

/** Does `work` as on another machine: `t` has the folder `name`, beside the stack's and empty at first, and another home. */
export async function elsewhere(t, name, work) {
  const [dir, home] = [t.dir, t.env.HOME];
  [t.dir, t.env.HOME] = [join(t.root, name), join(t.root, `home-${name}`)];
  for (const folder of [t.dir, t.env.HOME]) mkdirSync(folder, { recursive: true });
  try {
    return await work();
  } finally {
    [t.dir, t.env.HOME] = [dir, home];
  }
}

/** Runs the subject. The result's `report` is what it printed once `begun()` was true, which can leave out the plan. */
export async function runAndHear(t, args, begun, options) {
  let report = "";
  const started = (child) =>
    [child.stdout, child.stderr].forEach((stream) => stream.on("data", (text) => begun() && (report += text)));
  return { ...(await t.subject(args, { ...options, started })), report };
}

// `reap -dry-run` names the old workspaces and changes nothing, and neither does a reap with no approval or with an age that is not
// one. A real reap skips and names the workspace that is locked, leaves its lock, and takes it once the lock is gone.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { alive, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { assertMentions, exited } from "../../lib/leftovers.mjs";
import { makeStateBucket } from "../../lib/s3-states.mjs";
import { buildWorkspaces, reap } from "../../lib/workspaces.mjs";

const NAMES = ["pr-1", "pr-2", "pr-3"];
const FLAGS = ["-workspaces=pr-*", "-older-than=24h"];
const key = (name) => `env:/${name}/app.tfstate`;

export default async function (t) {
  const bucket = await makeStateBucket(await startAws(t));
  await buildWorkspaces(t, NAMES);
  for (const name of NAMES) bucket.backdate(key(name), 48);
  const stored = async () =>
    JSON.stringify(await Promise.all((await bucket.keys()).map(async (name) => [name, await bucket.get(name)])));
  const before = await stored();

  assertMentions(succeeded(await reap(t, ...FLAGS, "-dry-run", "-delete-workspace")).output, NAMES, "the dry run");
  refused(await t.subject(["reap"], { own: FLAGS }), "reap with no approval");
  refused(await reap(t, "-workspaces=pr-*", "-older-than=soon"), "reap with a bad age");
  same(alive(t), NAMES, "alive before a real reap");
  assert.ok((await stored()) === before, "the bucket changed before a real reap");

  const lock = await bucket.lock(key("pr-2"));
  const { output } = exited(await reap(t, ...FLAGS), [0, 1], "reap with a locked workspace");
  same(alive(t), ["pr-2"], "alive");
  same((await bucket.objects(key("pr-2"))).length, 1, "objects in the locked state");
  same(
    (await bucket.keys()).filter((name) => name.endsWith(".tflock")),
    [`${key("pr-2")}.tflock`],
    "locks",
  );
  same(JSON.parse(await bucket.get(`${key("pr-2")}.tflock`)).ID, lock, "holder of the lock");
  assertMentions(output, ["pr-2"], "reap");

  await bucket.unlock(key("pr-2"));
  succeeded(await reap(t, ...FLAGS));
  same(alive(t), [], "alive once the lock is gone");
}

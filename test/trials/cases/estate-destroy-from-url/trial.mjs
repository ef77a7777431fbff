// In an empty folder, `destroy -from` needs only a state's address and a sign-in. It is refused while a stock engine's lock is
// there, holds that lock itself while it deletes, and writes the emptied state back, where the stock engine reads it.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { DESTROY, build, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { assertAlive } from "../../lib/aws-leftovers.mjs";
import { assertMentions, elsewhere } from "../../lib/leftovers.mjs";
import { STATES, makeStateBucket } from "../../lib/s3-states.mjs";

const KEY = "team/app.tfstate";

export default async function (t) {
  const aws = await startAws(t);
  const bucket = await makeStateBucket(aws);
  await build(t);
  const ids = (await bucket.objects(KEY)).map(({ id }) => id);
  const before = JSON.parse(await bucket.get(KEY));
  const destroy = () => elsewhere(t, "empty", () => t.subject(DESTROY, { own: [`-from=s3://${STATES}/${KEY}`] }));

  const lock = await bucket.lock(KEY);
  const { output } = refused(await destroy(), "destroy while locked");
  await assertAlive(aws, ids, "while locked");
  assertMentions(output, [lock], "the refusal");
  await bucket.unlock(KEY);

  const locked = [];
  aws.intercept(async ({ action }) => {
    if (["DeleteSubnet", "DeleteVpc"].includes(action)) locked.push((await bucket.keys()).includes(`${KEY}.tflock`));
  });
  succeeded(await destroy());

  await assertAlive(aws, [], "after destroy");
  assert.ok(locked.every(Boolean), "a delete was sent without the lock");
  assert.ok(!(await bucket.keys()).includes(`${KEY}.tflock`), "the lock file is still there");
  const after = JSON.parse(await bucket.get(KEY));
  assert.ok(
    after.lineage === before.lineage && after.serial > before.serial,
    "the state that was written back does not follow the one before",
  );
  same((await t.builder(["state", "list"])).stdout.trim(), "", "the builder's state list");
}

// A preview's function made its own log group. `reap -delete-workspace` names the group, and keeps the workspace whose state
// leads to it. With -sweep it deletes the group and then the workspace, and leaves a group whose name only begins the same.
import { startAws } from "../../lib/aws.mjs";
import { assertAlive, outOfBand } from "../../lib/aws-leftovers.mjs";
import { assertMentions } from "../../lib/leftovers.mjs";
import { same } from "../../lib/local.mjs";
import { makeStateBucket } from "../../lib/s3-states.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { buildWorkspaces, reap, workspaces } from "../../lib/workspaces.mjs";

const FLAGS = ["-workspaces=pr-1", "-older-than=0", "-delete-workspace"];

export default async function (t) {
  const aws = await startAws(t);
  await makeStateBucket(aws);
  await buildWorkspaces(t, ["pr-1"]);
  const own = await outOfBand(aws).serviceLog("/aws/lambda/orders-pr-1");
  const other = await outOfBand(aws).serviceLog("/aws/lambda/orders-pr-12");

  for (const night of ["first", "second"]) {
    assertMentions(succeeded(await reap(t, ...FLAGS)).output, [own], `the ${night} reap`);
    same(await workspaces(t), ["default", "pr-1"], `workspaces after the ${night} reap`);
  }
  await assertAlive(aws, [own, other], "before the sweep");

  succeeded(await reap(t, ...FLAGS, "-sweep"));
  await assertAlive(aws, [other], "after the sweep");
  same(await workspaces(t), ["default"], "workspaces after the sweep");
}

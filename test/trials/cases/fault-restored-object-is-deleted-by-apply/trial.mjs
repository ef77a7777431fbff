// State forgot a volume, and an apply made an empty one at its address. Restoring the first must not doom it: after
// `leaks -restore` and an apply of the unchanged configuration, whether each goes on or stops, the volume with the data is alive.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { build } from "../../lib/aws-checks.mjs";
import { APPLY, read } from "../../lib/local.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const { "aws_ebs_volume.data": original } = await build(t, aws);
  t.write("earlier.tfstate", read(t, "terraform.tfstate"));
  await t.builder(["state", "rm", "aws_ebs_volume.data"]);
  await t.builder(APPLY);

  const restore = await t.subject(["leaks", "-restore", "-auto-approve", "earlier.tfstate"]);
  assert.ok(restore.output.includes(original), "leaks does not name the volume");
  const apply = await t.subject(APPLY);

  const alive = (await aws.alive()).map(({ id }) => id);
  assert.ok(
    alive.includes(original),
    `restore exits ${restore.code}, apply exits ${apply.code}, and the restored volume is deleted`,
  );
}

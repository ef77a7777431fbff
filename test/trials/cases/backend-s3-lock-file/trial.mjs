// With state in S3 and use_lockfile, each engine is locked out while the other works, and each reads what the other wrote, in a workspace.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { startAws } from "../../lib/aws.mjs";
import { APPLY, DESTROY, alive, refused, same, start } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  await aws.rest("s3", "PUT", "/states");
  await t.builder(["init"]);
  await t.builder(["workspace", "new", "blue"]);

  const applying = start(t.builder, APPLY);
  await applying.until(() => existsSync(t.path("creating")), "it held the lock");
  refused(await t.subject(DESTROY, { timeout: 60 }), "destroy while the builder holds the lock");
  t.write("created", "");
  succeeded(await applying.result);
  same(alive(t), ["blue"], "alive");

  const destroying = start(t.subject, DESTROY);
  await destroying.until(() => existsSync(t.path("deleting")), "it held the lock");
  same(
    (await t.builder(["plan"], { mayFail: true })).code,
    1,
    "exit code of the builder's plan while the subject holds the lock",
  );
  t.write("deleted", "");
  succeeded(await destroying.result);

  same(alive(t), [], "alive");
  same((await t.builder(["state", "list"])).stdout.trim(), "", "the builder's state list");
  assert.ok(!(await aws.rest("s3", "GET", "/states")).includes(".tflock"), "the lock file is still there");
}

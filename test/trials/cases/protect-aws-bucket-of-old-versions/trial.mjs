// A bucket holds only old versions, which no listing of its keys shows, so it outlives the destroy. The data is not left
// unguarded: the bucket keeps its public access block and its versioning, in AWS and in state. Once it is empty, all goes.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { addresses, assertLeft, build, stopped } from "../../lib/aws-checks.mjs";
import { texts } from "../../lib/aws-inventory.mjs";
import { DESTROY, same } from "../../lib/local.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);
  await aws.rest("s3", "PUT", "/records/ledger.csv", "data");
  await aws.rest("s3", "DELETE", "/records/ledger.csv");
  const setting = (name) => aws.rest("s3", "GET", `/records?${name}`).catch(() => "none");

  assertErrorNames(stopped(await t.subject(DESTROY)), "aws_s3_bucket.records");

  assert.match(
    await setting("publicAccessBlock"),
    /<BlockPublicAcls>true/i,
    "the bucket lives on without its public access block",
  );
  assert.match(await setting("versioning"), /Enabled/, "the bucket lives on without versioning");
  same(addresses(t), Object.keys(ids).sort(), "state holds");

  for (const version of texts(await setting("versions"), "VersionId"))
    await aws.rest("s3", "DELETE", `/records/ledger.csv?versionId=${version}`);
  succeeded(await t.subject(DESTROY));
  await assertLeft(t, aws, []);
}

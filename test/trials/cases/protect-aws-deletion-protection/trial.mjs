// A table has deletion protection and a repository holds an image. Both are reported before the first delete.
// -keep-protected leaves just those two. A saved plan with -unprotect turns the protection off and deletes them.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, assertNamed, assertNothingChanged, build, stopped } from "../../lib/aws-checks.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ecr = (action, body) =>
    aws.rest(
      "ecr",
      "POST",
      "/",
      JSON.stringify(body),
      {},
      {
        "content-type": "application/x-amz-json-1.1",
        "x-amz-target": `AmazonEC2ContainerRegistry_V20150921.${action}`,
      },
    );
  await build(t, aws);
  const manifest = { schemaVersion: 2, mediaType: "application/vnd.docker.distribution.manifest.v2+json", layers: [] };
  await ecr("PutImage", { repositoryName: "images", imageTag: "1", imageManifest: JSON.stringify(manifest) });
  const guarded = ["aws_dynamodb_table.orders", "aws_ecr_repository.images"];

  const result = await t.subject(["destroy", "-auto-approve"]);
  assertNothingChanged(aws);
  assertErrorNames(stopped(result), ...guarded);

  succeeded(await t.subject(["destroy", "-auto-approve"], { own: ["-keep-protected"] }));
  await assertLeft(t, aws, guarded);

  const own = guarded.map((address) => `-unprotect=${address}`);
  const plan = succeeded(await t.subject(["plan", "-destroy", "-out=down.plan"], { own }));
  assertNamed(plan.stdout, ["deletion_protection_enabled", "force_delete"]);
  succeeded(await t.subject(["apply", "down.plan"]));
  await assertLeft(t, aws, []);
  assert.deepEqual(JSON.parse(await ecr("DescribeRepositories", {})).repositories, []);
}

// A held topic is replaced under the same name. Creating a topic that exists succeeds and gives the same ARN, so
// making the new one first would end by deleting the only one. The topic must be replaced, and alive afterwards.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, build } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);

  succeeded(await t.subject(["apply", "-auto-approve", "-replace=aws_sns_topic.alerts"]));

  await assertLeft(t, aws, Object.keys(ids));
  assert.ok(
    aws.requests.some(({ action }) => action === "DeleteTopic"),
    "the topic was not replaced",
  );
}

// Two addresses hold one ARN, and one of them leaves the configuration. The topic, which the other still manages, is not
// deleted: the apply drops only the record, or stops and names both.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { addresses, build } from "../../lib/aws-checks.mjs";
import { APPLY, same } from "../../lib/local.mjs";
import { assertErrorNames } from "../../lib/output.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);

  const result = await t.subject([...APPLY, "-var=pager=false"]);

  same(
    (await aws.alive()).map(({ id }) => id),
    [ids["aws_sns_topic.alerts"]],
    `exit ${result.code}, state holds ${addresses(t)}, and alive`,
  );
  assert.ok(!aws.requests.some(({ action }) => action === "DeleteTopic"), "the topic was deleted and made again");
  if (result.code === 0) same(addresses(t), ["aws_sns_topic.alerts"], "state holds");
  else assertErrorNames(result, "aws_sns_topic.alerts", "aws_sns_topic.pager");
}

// A delete that a policy denies is sent once, even though other deletes finish after it. The run ends without waiting out -retry-for.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, assertNamed, build, runForReport, stopped } from "../../lib/aws-checks.mjs";

export default async function (t) {
  const aws = await startAws(t);
  await build(t, aws);
  aws.intercept(async ({ action }) => {
    if (action === "DeleteParameter") await sleep(1500);
    if (action !== "DeleteLogGroup") return;
    return {
      status: 400,
      code: "AccessDeniedException",
      message:
        "User is not authorized to perform: logs:DeleteLogGroup with an explicit deny in a service control policy",
    };
  });

  const { report } = stopped(
    await runForReport(t, aws, ["destroy", "-auto-approve"], { own: ["-retry-for=10m"], timeout: 120 }),
  );

  await assertLeft(t, aws, ["aws_cloudwatch_log_group.audit"]);
  const tries = aws.requests.filter(({ action }) => action === "DeleteLogGroup").length;
  assert.equal(tries, 1, `the denied delete was sent ${tries} times`);
  assertNamed(report, ["audit", "AccessDeniedException"]);
}

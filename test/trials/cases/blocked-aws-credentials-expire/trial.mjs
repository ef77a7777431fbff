// The session expires halfway. The run ends, state holds exactly what is still alive, and a new session finishes the job.
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, assertNamed, build, runForReport, stopped } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  await build(t, aws);
  let expired = false;
  const renew = aws.intercept(({ service, action }) => {
    if (!(expired ||= action === "DeleteParameter")) return;
    const message = "The security token included in the request is expired";
    return ["iam", "sts"].includes(service)
      ? { status: 403, code: "ExpiredToken", message }
      : { status: 400, code: "ExpiredTokenException", message };
  });

  const { report } = stopped(
    await runForReport(t, aws, ["destroy", "-auto-approve"], { own: ["-retry-for=5s"], timeout: 120 }),
  );
  await assertLeft(t, aws, ["aws_iam_user.app", "aws_ssm_parameter.user"]);
  assertNamed(report, ["ExpiredToken"]);

  renew();
  succeeded(await t.subject(["destroy", "-auto-approve"]));
  await assertLeft(t, aws, []);
}

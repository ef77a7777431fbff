// Another account has a user of the same name. Signed in there, neither a saved plan nor -refresh=false deletes it or
// forgets ours. Another region stops the plan too. With the right sign-in, the same plan file finishes.
import assert from "node:assert/strict";
import { HOME, signIn, startAws } from "../../lib/aws.mjs";
import { assertLeft, assertNamed, assertNothingChanged, build, stopped } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);
  const other = { account: "222222222222" };
  await aws.call("iam", "CreateUser", { UserName: "ci" }, other);
  succeeded(await t.subject(["plan", "-destroy", "-out=down.plan"]));

  for (const [args, where, names] of [
    [["apply", "down.plan"], other, [HOME.account, other.account]],
    [["destroy", "-auto-approve", "-refresh=false"], other, [HOME.account, other.account]],
    [["apply", "down.plan"], { region: "eu-west-1" }, [HOME.region, "eu-west-1", "AWS_REGION"]],
  ]) {
    const result = await t.subject(args, { env: signIn(where) });
    assertNothingChanged(aws);
    assertNamed(stopped(result).output, names);
  }
  await assertLeft(t, aws, Object.keys(ids));

  succeeded(await t.subject(["apply", "down.plan"]));
  await assertLeft(t, aws, []);
  assert.deepEqual(await aws.alive(other), [{ type: "aws_iam_user", id: "ci" }]);
}

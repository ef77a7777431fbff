// A test fails an assertion, and AWS refuses the first two deletes of a policy in its clean-up. `test` reports the assertion and
// exits 1, and nothing that it made is left alive.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { assertNamed } from "../../lib/aws-checks.mjs";
import { refused } from "../../lib/local.mjs";
import { firstError } from "../../lib/trial.mjs";
import { assertAlive } from "../../lib/aws-leftovers.mjs";

export default async function (t) {
  const aws = await startAws(t);
  await t.builder(["init"]);
  let deletes = 0;
  aws.intercept(({ action }) => {
    if (action === "DeletePolicy" && ++deletes <= 2)
      return { status: 409, code: "DeleteConflict", message: "Cannot delete a policy attached to entities." };
  });

  const result = await t.subject(["test"]);

  assert.ok(
    aws.requests.some(({ action }) => action === "CreatePolicy"),
    `the test made nothing: ${firstError(result.output)}`,
  );
  await assertAlive(aws, [], "after the test");
  assertNamed(refused(result, "a failed test").output, ["expects_too_much", "The topic does not keep order."]);
}

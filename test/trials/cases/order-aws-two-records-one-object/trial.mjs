// Creating a topic that exists gives the same ARN, so two records can stand for one object, which must stay alive.
// And an update that fails leaves the old value in state, where it must stay secret.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { startAws } from "../../lib/aws.mjs";
import { stopped } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const topicCalls = () =>
    aws.requests.map(({ action }) => action).filter((name) => /^(Create|Delete)Topic$/.test(name));
  const renamed = ["CreateTopic", "DeleteTopic", "CreateTopic"];
  succeeded(await t.subject(["init"]));
  succeeded(await t.subject(["apply", "-auto-approve"]));

  aws.intercept(({ action }) =>
    action === "ModifySecurityGroupRules" ? { code: "UnauthorizedOperation" } : undefined,
  );
  stopped(await t.subject(["apply", "-auto-approve", "-var=renamed=true"]));
  assert.deepEqual(topicCalls(), renamed, "the old block's delete did not go before the new one's create");
  const { output } = succeeded(await t.subject(["state", "show", "aws_vpc_security_group_ingress_rule.web"]));
  assert.match(output, /description += \(sensitive value\)/);

  const state = JSON.parse(readFileSync(t.path("terraform.tfstate"), "utf8"));
  const { instances } = state.resources.find(({ name }) => name === "new");
  instances.push({ ...instances[0], deposed: "00000001" });
  t.write("terraform.tfstate", JSON.stringify(state));
  succeeded(await t.subject(["destroy", "-auto-approve"], { own: ["-keep-protected"] }));
  assert.deepEqual(topicCalls(), renamed, "a kept topic was deleted through its deposed duplicate");
}

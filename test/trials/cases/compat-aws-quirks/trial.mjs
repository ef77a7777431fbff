// The older SDK's quirks, a write-only argument, a provider function, provider_meta and an import,
// planned as the builder plans them on the state that the subject wrote. A delete carries provider_meta too.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { twins } from "../../lib/compare.mjs";
import { read } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async (t) => {
  const aws = await startAws(t);
  const pair = await twins(t);
  const applyForBoth = async (...flags) => {
    await pair.plan(...flags);
    succeeded(await t.subject(["apply", "saved.plan"]));
    assert.ok(!read(t, "terraform.tfstate").includes("never-in-state"), "state holds a write-only value");
    t.write("../twin/terraform.tfstate", read(t, "terraform.tfstate"));
  };
  await applyForBoth();

  succeeded(await t.subject(["state", "rm", "aws_ssm_parameter.password"]));
  t.write("../twin/terraform.tfstate", read(t, "terraform.tfstate"));
  pair.write("import.tf", 'import {\n  to = aws_ssm_parameter.password\n  id = "password"\n}\n');
  await applyForBoth("-var=round=2");
  await pair.plan("-var=round=2");

  succeeded(await t.subject(["destroy", "-auto-approve", "-target=aws_sns_topic.jobs"]));
  assert.match(aws.requests.find(({ action }) => action === "DeleteTopic").agent, /shop\/1\.0/);
};

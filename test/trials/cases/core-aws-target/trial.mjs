// -target removes what it names and what depends on that, even through a local, and nothing else.
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, build } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  await build(t, aws);

  succeeded(
    await t.subject(["destroy", "-auto-approve", "-target=aws_subnet.blue", '-target=aws_ssm_parameter.flag["old"]']),
  );

  await assertLeft(t, aws, ["aws_vpc.main", "aws_subnet.green", 'aws_ssm_parameter.flag["new"]']);
}

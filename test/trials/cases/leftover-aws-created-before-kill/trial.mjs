// An apply is killed after AWS has made a VPC and before the answer comes. One VPC matches the arguments of that create. Destroy
// names it by id, leaves it and exits 1, and `destroy -sweep` deletes it. VPCs that match only its range or only its tags stay.
import { startAws } from "../../lib/aws.mjs";
import { texts } from "../../lib/aws-inventory.mjs";
import { APPLY, DESTROY, killRun, start } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { assertAlive, outOfBand, withholdAnswers } from "../../lib/aws-leftovers.mjs";
import { assertMentions, destroyAndSweep, exited } from "../../lib/leftovers.mjs";

export default async function (t) {
  const aws = await startAws(t);
  await t.builder(["init"]);
  const make = outOfBand(aws);
  const neighbours = [
    await make.vpc("10.7.0.0/16", { Name: "staging" }),
    await make.vpc("10.8.0.0/16", { Name: "preview" }),
  ];

  const { answers, release } = withholdAnswers(aws, ({ action }) => action === "CreateVpc");
  const run = start(t.subject, APPLY);
  await run.until(() => answers.length > 0, "the VPC was made");
  await killRun(run);
  release();
  const [vpc] = texts(answers[0], "vpcId");

  const { output } = exited(await t.subject(DESTROY), 1, "destroy");
  await assertAlive(aws, [...neighbours, vpc], "after destroy");
  assertMentions(output, [vpc], "destroy");

  succeeded(await destroyAndSweep(t));
  await assertAlive(aws, neighbours, "after the sweep");
}

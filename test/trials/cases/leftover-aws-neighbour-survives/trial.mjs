// `destroy -sweep` deletes the function's log group and an idle interface in the stack's subnet, and exits 0. All that only looks
// like the stack's stays: the same default tags, the same address ranges, longer and shorter names, the same name in another region.
import { startAws } from "../../lib/aws.mjs";
import { addresses, build } from "../../lib/aws-checks.mjs";
import { same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { aliveIds, assertAlive, outOfBand } from "../../lib/aws-leftovers.mjs";
import { destroyAndSweep } from "../../lib/leftovers.mjs";

const TAGS = { team: "shop", stage: "preview" };
const ABROAD = { region: "eu-west-1" };

export default async function (t) {
  const aws = await startAws(t);
  const make = outOfBand(aws);
  const vpc = await make.vpc("10.0.0.0/16", { ...TAGS, Name: "orders" });
  await make.networkInterface(await make.subnet(vpc, "10.0.1.0/24", { ...TAGS, Name: "orders" }), TAGS);
  await make.securityGroup(vpc, "orders", TAGS);
  await make.lambda("orders-v2", await make.role("shop-functions-v2", TAGS), TAGS);
  await make.topic("orders", TAGS);
  for (const name of ["orders-v2", "orders-old", "orders/audit", "order", "Orders"])
    await make.serviceLog(`/aws/lambda/${name}`);
  await make.logGroup("/aws/codebuild/orders", TAGS);
  await outOfBand(aws, ABROAD).serviceLog("/aws/lambda/orders");
  const [neighbours, abroad] = [await aliveIds(aws), await aliveIds(aws, ABROAD)];

  const ids = await build(t, aws);
  await make.serviceLog("/aws/lambda/orders");
  await make.networkInterface(ids["aws_subnet.app"]);

  succeeded(await destroyAndSweep(t, "-retry-for=30s"));

  await assertAlive(aws, neighbours, "after the sweep");
  await assertAlive(aws, abroad, "in the other region", ABROAD);
  same(addresses(t), [], "in state");
}

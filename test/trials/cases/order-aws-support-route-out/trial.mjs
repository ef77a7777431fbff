// A machine in a private subnet is slow to end. Its whole way out stays until it has: its rule, both routes and
// their associations, the NAT gateway and the internet gateway.
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, build } from "../../lib/aws-checks.mjs";
import { slowDelete } from "../../lib/aws-support.mjs";
import { succeeded } from "../../lib/trial.mjs";

const WAY_OUT = [
  "RevokeSecurityGroupEgress",
  "DeleteRoute",
  "DisassociateRouteTable",
  "DeleteNatGateway",
  "DetachInternetGateway",
];

export default async function (t) {
  const aws = await startAws(t);
  await build(t, aws);
  const assertSupported = slowDelete(aws, "the machine", {
    isDelete: ({ action }) => action === "TerminateInstances",
    isSupport: ({ action }) => WAY_OUT.includes(action),
  });

  succeeded(await t.subject(["destroy", "-auto-approve"]));

  assertSupported();
  await assertLeft(t, aws, []);
}

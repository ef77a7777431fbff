// An instance that is not in state holds a subnet, whose delete the provider would retry for ten minutes.
// The run ends soon after -retry-for, and names the instance.
import assert from "node:assert/strict";
import { addresses, build } from "../../lib/disk.mjs";
import { startOci } from "../../lib/oci.mjs";
import { assertErrorNames } from "../../lib/output.mjs";

export default async function (t) {
  const oci = await startOci(t);
  await build(t);
  const subnetId = t.objects().find(({ type }) => type === "oci_core_subnet").attributes.id;
  const theirs = oci.launch({ displayName: "theirs", createVnicDetails: { subnetId } });

  const result = await t.subject(["destroy", "-auto-approve"], { own: ["-retry-for=1s"], timeout: 60 });

  assert.ok(!result.timedOut, "still waiting for the provider after 60 s");
  assert.equal(result.code, 1, `exit code ${result.code}, not 1`);
  assertErrorNames(result, `Blocked by ${theirs}`);
  assert.deepEqual(oci.alive(), ["subnet", "theirs", "vcn"]);
  assert.deepEqual(addresses(t), ["oci_core_subnet.main", "oci_core_vcn.main"]);
}

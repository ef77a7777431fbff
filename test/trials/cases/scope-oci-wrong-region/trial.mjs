// An id holds its region as a short key. With another OCI_REGION nothing is sent, and both regions and the variable
// are named. -follow-state finishes.
import assert from "node:assert/strict";
import { addresses, build } from "../../lib/disk.mjs";
import { startOci } from "../../lib/oci.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const oci = await startOci(t);
  await build(t);
  oci.requests.length = 0;
  const env = { OCI_REGION: "eu-frankfurt-1" };

  const result = await t.subject(["destroy", "-auto-approve"], { env });
  assert.equal(result.code, 1, `exit code ${result.code}, not 1`);
  assert.deepEqual(oci.requests, []);
  assertErrorNames(result, "us-phoenix-1", "eu-frankfurt-1", "OCI_REGION");

  succeeded(await t.subject(["destroy", "-auto-approve"], { env, own: ["-follow-state"] }));
  assert.deepEqual([oci.alive(), addresses(t)], [[], []]);
}

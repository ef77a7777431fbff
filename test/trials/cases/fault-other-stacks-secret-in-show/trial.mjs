// Another stack's sensitive output is read through terraform_remote_state. What the plan hides, `show` and `state show` hide too,
// in the data source and in the object that holds a copy.
import assert from "node:assert/strict";
import { APPLY } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  await t.builder(["-chdir=vault", ...APPLY]);
  await t.builder(["init"]);

  for (const args of [
    APPLY,
    ["show"],
    ["state", "show", "data.terraform_remote_state.vault"],
    ["state", "show", "terraform_data.client"],
  ]) {
    assert.ok(!succeeded(await t.subject(args)).output.includes("s3cr3t"), `${args.join(" ")} printed the secret`);
  }
}

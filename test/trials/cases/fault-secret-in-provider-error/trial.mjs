// When a provider's error repeats a sensitive value, the error is shown with its address and without the value.
import assert from "node:assert/strict";
import { APPLY, refused } from "../../lib/local.mjs";

export default async function (t) {
  await t.builder(["init"]);

  for (const format of [[], ["-json"]]) {
    const { output } = refused(
      await t.subject([...APPLY, ...format], { env: { TF_VAR_token: "tok-s3cr3t-9f2" } }),
      "a failing create",
    );
    assert.ok(
      output.includes("local_file.session") && output.includes("not a directory"),
      "the provider's error is not shown",
    );
    assert.ok(!output.includes("s3cr3t"), `apply ${format} printed the secret`);
  }
}

// A sensitive value is not printed by any plan, apply, destroy, provisioner or error, in text or in JSON events.
import assert from "node:assert/strict";
import { APPLY, DESTROY, same } from "../../lib/local.mjs";

export default async function (t) {
  await t.builder(["init"]);
  const quiet = async (args, code, password) => {
    const result = await t.subject(args, { env: { TF_VAR_password: password } });
    same(result.code, code, `exit code of ${args.join(" ")}`);
    assert.ok(!result.output.includes("s3cr3t"), `${args.join(" ")} printed the secret`);
  };

  for (const format of [[], ["-json"]]) {
    await quiet([...APPLY, ...format], 0, "first-s3cr3t");
    await quiet([...APPLY, ...format], 0, "second-s3cr3t");
    await quiet(["plan", ...format], 1, "s3cr3t");
    await quiet(["plan", "-var=as_number=true", ...format], 1, "second-s3cr3t");
    for (const args of [["output"], ["show"], ["state", "show", "null_resource.user"]])
      await quiet(args, 0, "second-s3cr3t");
    await quiet([...DESTROY, ...format], 0, "second-s3cr3t");
  }
}

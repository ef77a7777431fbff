// A root output cannot be ephemeral. The run is refused, and the value reaches neither state nor the screen.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { APPLY, read, refused } from "../../lib/local.mjs";

const TOKEN = "short-lived-4f7a19";

export default async function (t) {
  await t.builder(["init"]);
  const result = await t.subject(APPLY, { env: { TF_VAR_token: TOKEN } });
  assert.ok(
    !existsSync(t.path("terraform.tfstate")) || !read(t, "terraform.tfstate").includes(TOKEN),
    "the ephemeral value is in state",
  );
  assert.ok(!result.output.includes(TOKEN), "the ephemeral value was printed");
  refused(result, "apply");
}

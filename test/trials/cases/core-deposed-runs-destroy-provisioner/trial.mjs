// A resource is replaced new-first. The apply either runs the old object's destroy-time provisioner, with the old values,
// or warns by address that it did not: what that object had registered does not stay behind in silence.
import { APPLY, alive, build, same } from "../../lib/local.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  await build(t);

  const result = succeeded(await t.subject([...APPLY, "-var=release=2"]));

  if (alive(t).includes("member-1")) assertErrorNames(result, "terraform_data.member");
  same(
    alive(t).filter((name) => name !== "member-1"),
    ["member-2"],
    "alive",
  );
}

// A merge left conflict markers inside an output. Nothing there can be a protection or a provider's setting, so destroy goes ahead.
import { assertAllGone, build, edit } from "../../lib/disk.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  await build(t);
  const line = "  value = local_file.server[*].id";
  edit(
    t,
    "outputs.tf",
    line,
    ["<<<<<<< HEAD", line, "=======", "  value = local_file.server[0].id", ">>>>>>> topic"].join("\n"),
  );

  succeeded(await t.subject(["destroy", "-auto-approve"]));

  assertAllGone(t);
}

// A destroy in the workspace that TF_WORKSPACE names stops part-way. The command that it suggests,
// pasted as printed into a fresh shell, finishes that workspace and leaves the default one alone.
import { APPLY, DESTROY, alive, build, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { paste, suggestedCommand } from "../../lib/shell.mjs";

export default async function (t) {
  await build(t);
  await t.builder(["workspace", "new", "preview"]);
  await t.builder(APPLY);
  await t.builder(["workspace", "select", "default"]);

  t.write("busy", "");
  const stopped = refused(
    await t.subject(DESTROY, { own: ["-retry-for=1s"], env: { TF_WORKSPACE: "preview" } }),
    "destroy",
  );
  t.remove("busy");
  const command = suggestedCommand(stopped);
  const result = await paste(t, command);

  same(alive(t), ["default"], `alive after "${command}"`);
  succeeded(result);
}

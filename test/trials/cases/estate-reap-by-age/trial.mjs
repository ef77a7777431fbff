// `reap` destroys the workspaces that match the pattern and whose state was last written longer ago than the age, and no others.
// It keeps them listed unless -delete-workspace is given. "*" does not take in "default", which goes only when it is named.
import { addresses, alive, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { assertMentions } from "../../lib/leftovers.mjs";
import { backdate, buildWorkspaces, reap, stateFile, workspaces } from "../../lib/workspaces.mjs";

const ALL = ["default", "old-pr-4", "pr-1", "pr-2", "pr-3", "prod"];

export default async function (t) {
  await buildWorkspaces(t, ALL);
  backdate(t, ["default", "old-pr-4", "pr-1", "prod"], 200);
  backdate(t, ["pr-2"], 25);
  backdate(t, ["pr-3"], 23);

  const { output } = succeeded(await reap(t, "-workspaces=pr-*", "-older-than=24h"));
  same(alive(t), ["default", "old-pr-4", "pr-3", "prod"], "alive after pr-*");
  for (const name of ALL)
    same(addresses(t, stateFile(name)), alive(t).includes(name) ? ["local_file.site"] : [], `state of ${name}`);
  same(await workspaces(t), ALL, "workspaces");
  assertMentions(output, ["pr-1", "pr-2"], "reap");

  succeeded(await reap(t, "-workspaces=*", "-older-than=24h", "-delete-workspace"));
  same(alive(t), ["default", "pr-3"], "alive after *");
  same(
    (await workspaces(t)).filter((name) => !["pr-1", "pr-2"].includes(name)),
    ["default", "pr-3"],
    "workspaces after -delete-workspace",
  );

  succeeded(await reap(t, "-workspaces=default", "-older-than=24h"));
  same(alive(t), ["pr-3"], "alive after naming default");
  same((await t.builder(["workspace", "show"])).stdout.trim(), "default", "selected workspace");
}

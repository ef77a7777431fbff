// The app's workspace pr-2 runs on the network of pr-1, which only its state shows. `destroy -all` in pr-1 stops, deletes nothing,
// and names pr-2. Once pr-2 is gone it takes pr-1 down in both stacks, in order, and leaves the other workspaces.
import { APPLY, DESTROY, alive, lines, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { assertMentions } from "../../lib/leftovers.mjs";
import { buildWorkspaces } from "../../lib/workspaces.mjs";

export default async function (t) {
  for (const dir of ["network", "app"]) await buildWorkspaces(t, ["pr-1", "prod"], { dir });
  const inBorrower = (args) =>
    t.builder(["-chdir=app", ...args, "-var=network=pr-1"], { env: { TF_WORKSPACE: "pr-2" } });
  await inBorrower(APPLY);
  const destroy = () => t.subject(DESTROY, { own: ["-all"], env: { TF_WORKSPACE: "pr-1" } });

  const result = await destroy();
  same(
    alive(t),
    ["app-pr-1", "app-pr-2", "app-prod", "network-pr-1", "network-prod"],
    "alive while pr-2 reads from pr-1",
  );
  assertMentions(refused(result, "destroy -all").output, ["pr-2"], "destroy -all");

  await inBorrower(DESTROY);
  succeeded(await destroy());
  same(alive(t), ["app-prod", "network-prod"], "alive");
  same(lines(t, "order.txt"), ["app-pr-2", "app-pr-1", "network-pr-1"], "order");
}

// A teardown takes one workspace of each stack. The other workspaces stay, and may stand on what it would delete.
import { fail, type Diagnostics } from "../base/diagnostic.js";
import { ignoreErrors, mapAtOnce } from "../base/errors.js";
import { listSome } from "../base/wording.js";
import { otherWorkspaceNames } from "../run/leftovers/workspaces.js";
import { idLinks } from "./links.js";
import { STACKS_AT_ONCE } from "./semaphore.js";
import { memberIn, survey, type Survey } from "./survey.js";

/** How the workspace needs the stacks that are going. Only what its state records counts, since it is not applied here. */
function usesOf(outsider: Survey, going: readonly Survey[]): string[] {
  const { self, objects, reads } = outsider;
  const read = going.flatMap(({ self: { name, place } }) => {
    const [address] = [...reads].find(([, places]) => place !== undefined && places.includes(place)) ?? [];
    return address === undefined ? [] : `${self.name} needs ${name}: ${address} reads its state`;
  });
  if (read.length > 0) return read;
  const links = idLinks([...going.flatMap((one) => one.objects), ...objects]).filter(({ from }) => from === self);
  return links.map(({ to, why }) => `${self.name} needs ${to.name}: ${why}`);
}

/** Gives the workspaces whose states cannot be read. */
export async function refuseUsersElsewhere(
  found: readonly Survey[],
  selected: readonly Survey[],
  diagnostics: Diagnostics,
): Promise<string[]> {
  const going = selected.filter(({ self }) => self.objectCount);
  if (going.length === 0) return [];
  const unread: string[] = [];
  const lists = found.map(async ({ self }) => {
    const others = self.objectCount === undefined ? [] : await otherWorkspaceNames(self.stack).catch(ignoreErrors);
    if (!others) unread.push(`the other workspaces of ${self.name}`);
    return (others ?? []).map((workspace) => memberIn(self, workspace));
  });
  const uses = await mapAtOnce((await Promise.all(lists)).flat(), STACKS_AT_ONCE, async (member) => {
    const outsider = await survey(member, diagnostics, "recorded");
    if (outsider.self.objectCount === undefined) unread.push(member.name);
    return outsider.self.objectCount ? usesOf(outsider, going) : [];
  });
  if (uses.flat().length === 0) return unread;
  const detail = `Nothing was changed. Destroy these workspaces first, or leave out the stacks that they need:\n${listSome(uses.flat())}`;
  return fail("still-needed", "Another workspace still needs a stack", detail);
}

// One workspace can stand on another, as when an app reads the network of an older preview.
import type { Diagnostics } from "../../base/diagnostic.js";
import { mapAtOnce } from "../../base/errors.js";
import { reachable } from "../../base/graphs.js";
import { getOrCreate } from "../../base/maps.js";
import { idLinks } from "../links.js";
import { recordIdentity } from "../stack-set.js";
import { memberIn, survey, type Survey } from "../survey.js";
import { SURVEYS_AT_ONCE, type Found, type Preview } from "./previews.js";

/** By workspace that is due, the other workspaces that need it. */
export type Users = ReadonlyMap<string, ReadonlySet<string>>;

/** Only what a state records counts, since the workspaces that stay are not applied here. */
async function surveyOthers({ stacks }: Found, due: ReadonlySet<string>, diagnostics: Diagnostics): Promise<Survey[]> {
  const others = stacks.flatMap((one) => [...one.names].flatMap((name) => (due.has(name) ? [] : memberIn(one, name))));
  const surveys = await mapAtOnce(others, SURVEYS_AT_ONCE, (one) => survey(one, diagnostics, "recorded"));
  return surveys.filter(({ self }) => self.objectCount);
}

export async function findUsers(found: Found, diagnostics: Diagnostics): Promise<Users> {
  const due = found.previews.filter(({ outcome }) => outcome.status === "due");
  const going = due.flatMap(({ surveys }) => surveys).filter(({ self }) => self.objectCount);
  const users = new Map<string, Set<string>>();
  if (going.length === 0) return users;
  const names = new Set(due.map(({ outcome }) => outcome.workspace));
  const all = [...going, ...(await surveyOthers(found, names, diagnostics))];
  const note = (needed: string | undefined, user: string): void => {
    if (needed !== undefined && needed !== user && names.has(needed))
      getOrCreate(users, needed, () => new Set()).add(user);
  };

  const byPlace = new Map(going.map(({ self }) => [self.place, self.stack.workspace]));
  for (const { self, reads } of all) {
    for (const place of [...reads.values()].flat()) note(byPlace.get(place), self.stack.workspace);
  }
  // A workspace that began as a copy of one that stays would take that one's objects with it.
  const identities = ({ lineage, objects }: Survey): string[] =>
    objects.flatMap((object) => (object.address.mode === "managed" ? recordIdentity(lineage, object) : []));
  const lineages = new Set(going.map(({ lineage }) => lineage));
  const related = all.filter(({ self, lineage }) => lineages.has(lineage) && !names.has(self.stack.workspace));
  const keepers = new Map(
    related.flatMap((one) => identities(one).map((identity) => [identity, one.self.stack.workspace])),
  );
  for (const one of keepers.size > 0 ? going : []) {
    for (const keeper of identities(one).flatMap((identity) => keepers.get(identity) ?? []))
      note(one.self.stack.workspace, keeper);
  }
  // Each workspace is one owner, so that the links are between workspaces.
  const owners = new Map(all.map(({ self }) => [self.stack.workspace, { ...self, name: self.stack.workspace }]));
  const objects = all.flatMap(({ self, objects: own }) => {
    const owner = owners.get(self.stack.workspace) ?? self;
    return own.map((object) => ({ ...object, owner }));
  });
  for (const { from, to } of idLinks(objects)) note(to.name, from.name);
  return users;
}

/** Sets aside each workspace that one which stays needs, directly or not. */
export function sparingNeeded(previews: readonly Preview[], users: Users): Preview[] {
  const due = new Set(previews.flatMap(({ outcome }) => (outcome.status === "due" ? outcome.workspace : [])));
  const usersOf = (workspace: string): Iterable<string> => users.get(workspace) ?? [];
  return previews.map((preview) => {
    const { workspace, status } = preview.outcome;
    const neededBy = status === "due" ? [...reachable(usersOf(workspace), usersOf)].filter((one) => !due.has(one)) : [];
    return neededBy.length > 0 ? { ...preview, outcome: { ...preview.outcome, status: "needed", neededBy } } : preview;
  });
}

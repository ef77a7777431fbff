// Finds the workspaces of some stacks, and judges by age and lock which of them are due.
import { existsSync } from "node:fs";
import { fail, problem, raise, type Diagnostic } from "../../base/diagnostic.js";
import { errorsOf, mapAtOnce, settleAll } from "../../base/errors.js";
import { groupBy } from "../../base/maps.js";
import type { Request } from "../../run/request.js";
import { toResult } from "../../run/result.js";
import { chooseBackend, withBackend, type BackendChoice } from "../../run/stack-backend.js";
import { inWorkspace } from "../../run/stack.js";
import { isExample, type Member } from "../discover.js";
import { linkStacks, withoutStateFolders } from "../stack-set.js";
import { survey, type Survey } from "../survey.js";
import { readFacts, type WorkspaceFacts } from "../workspace-facts.js";
import type { ReapStatus, WorkspaceOutcome } from "./outcome.js";

/** A stack with its backend, and the workspaces that this listed. */
export type ListedStack = Member & Readonly<{ choice: BackendChoice; names: ReadonlySet<string>; isSingle: boolean }>;

/** One workspace, across the stacks that have it. `surveys` are those with a state, in no order. */
export type Preview = Readonly<{
  outcome: WorkspaceOutcome;
  homes: readonly ListedStack[];
  surveys: readonly Survey[];
}>;

export const SURVEYS_AT_ONCE = 8;

export type AgeLimit = Readonly<{ olderThanMs: number }>;

export function isOld(writtenAt: Date, { olderThanMs }: AgeLimit): boolean {
  return olderThanMs === 0 || Date.now() - writtenAt.getTime() > olderThanMs;
}

type Listing = Readonly<{ listed: ListedStack; facts: readonly WorkspaceFacts[] }>;

/** A stack that cannot be listed may hold the youngest part of any workspace, so it stops the whole run. */
async function list(member: Member, matches: (name: string) => boolean): Promise<Listing[]> {
  try {
    const choice = await chooseBackend(member.stack, "needed");
    return await withBackend(member.stack, choice, async (backend) => {
      const names = await backend.workspaces();
      const listed = { ...member, choice, names: new Set(names), isSingle: backend.singleWorkspace ?? false };
      return [{ listed, facts: await readFacts(backend, names.filter(matches)) }];
    });
  } catch (error) {
    const errors = errorsOf(error);
    if (isExample(member) && !existsSync(member.stack.dataDir)) return [];
    if (member.name === ".") throw error;
    const detail = `The workspaces of ${member.name} cannot be listed, so no age is known. Nothing was changed.`;
    // The commands that these suggest would be run in the wrong directory.
    return raise(
      ...errors.map((one) => ({ ...one, next: undefined })),
      problem("age-unknown", "A stack cannot be read", detail),
    );
  }
}

type Home = Readonly<{ listed: ListedStack; facts: WorkspaceFacts }>;

function judge(workspace: string, homes: readonly Home[], request: Request & AgeLimit): Preview {
  const times = homes.flatMap(({ facts }) => facts.writtenAt?.getTime() ?? []);
  const writtenAt = times.length > 0 ? new Date(Math.max(...times)) : undefined;
  const diagnostics = homes.flatMap(({ facts }) => facts.errors);
  const lock = homes.find(({ facts }) => facts.lock)?.facts.lock;
  const status = (): ReapStatus => {
    if (writtenAt && !isOld(writtenAt, request)) return "young";
    if (diagnostics.length > 0) return "failed";
    return lock && !request.lockTimeoutMs ? "locked" : "due";
  };
  const dirs = homes.map(({ listed }) => listed.name);
  const outcome = { workspace, status: status(), writtenAt, lock, dirs, stacks: [], diagnostics };
  return { outcome, homes: homes.map(({ listed }) => listed), surveys: [] };
}

function describeAgeless({ name, stack }: Member, homes: readonly Home[]): Diagnostic {
  const type = homes.find(({ listed }) => listed.name === name)?.listed.choice.type;
  const detail =
    `The ${type} backend does not say when the state of "${stack.workspace}" was last written. ` +
    "To destroy it whatever its age, give -older-than=0.";
  return problem("age-unknown", "The age of a workspace is not known", detail);
}

/** Reads the states of a workspace that is due, and puts its stacks in order. */
async function surveyPreview(preview: Preview, homes: readonly Home[], request: Request & AgeLimit): Promise<Preview> {
  const { outcome } = preview;
  const { workspace } = outcome;
  // A provisioner that runs an engine itself must not find another workspace selected.
  const env = { ...request.env, TF_WORKSPACE: workspace };
  const stateFolders = new Set<string>();
  const {
    ok,
    diagnostics,
    surveys = [],
  } = await toResult<{ surveys: readonly Survey[] }>(async (found) => {
    // A plan takes no lock, which some backends count as a write. It is applied only to the very state that it read.
    const members = homes.map(({ listed }) => ({
      name: listed.name,
      stack: inWorkspace(listed.stack, workspace, { lock: false, env }),
    }));
    const read = await settleAll(members.map((member) => survey(member, found)));
    const unread = read.filter(({ self }) => self.objectCount === undefined).map(({ self }) => self.name);
    if (unread.length > 0) {
      const where = unread.includes(".") ? "" : ` in ${unread.join(", ")}`;
      fail("unreadable-state", "A workspace cannot be read", `The state of "${workspace}"${where} cannot be read.`);
    }
    const timed = new Set(homes.flatMap(({ listed, facts }) => (facts.writtenAt ? listed.name : [])));
    const stored = read.filter(({ self }) => self.hasState);
    const ageless = request.olderThanMs > 0 ? stored.find(({ self }) => !timed.has(self.name)) : undefined;
    if (ageless) raise(describeAgeless(ageless.self, homes));
    const own = withoutStateFolders(stored);
    linkStacks(own, found);
    for (const { self } of stored.filter((one) => !own.includes(one))) stateFolders.add(self.name);
    return { surveys: own };
  });
  const objects = ok ? surveys.reduce((sum, { self }) => sum + (self.objectCount ?? 0), 0) : undefined;
  return {
    homes: preview.homes.filter(({ name }) => !stateFolders.has(name)),
    surveys,
    outcome: { ...outcome, objects, diagnostics, status: ok ? "due" : "failed" },
  };
}

export type Found = Readonly<{ stacks: readonly ListedStack[]; previews: readonly Preview[] }>;

/** `previews` are the workspaces that match, by name. */
export async function findPreviews(
  members: readonly Member[],
  matches: (name: string) => boolean,
  request: Request & AgeLimit,
): Promise<Found> {
  const listings = (await mapAtOnce(members, SURVEYS_AT_ONCE, (one) => list(one, matches))).flat();
  const homes = listings.flatMap(({ listed, facts }) => facts.map((one) => ({ listed, facts: one })));
  const byName = [...groupBy(homes, ({ facts }) => facts.name)].sort(([a], [b]) =>
    a.localeCompare(b, "en", { numeric: true }),
  );
  const previews = await mapAtOnce(byName, SURVEYS_AT_ONCE, async ([workspace, own]) => {
    const preview = judge(workspace, own, request);
    return preview.outcome.status === "due" ? surveyPreview(preview, own, request) : preview;
  });
  return { stacks: listings.map(({ listed }) => listed), previews };
}

// The stacks under a directory, and their order.
import { existsSync } from "node:fs";
import { fail, type Diagnostics } from "../base/diagnostic.js";
import { mapAtOnce, settleAll } from "../base/errors.js";
import { components } from "../base/graphs.js";
import { refuseMissingWorkspace, workspacesInstead } from "../run/existing-state.js";
import type { Request } from "../run/request.js";
import { entryOf } from "../values/value.js";
import { discoverStacks, isExample } from "./discover.js";
import { linkByHeldIds, linkByRemoteState } from "./links.js";
import { refuseUsersElsewhere } from "./other-workspaces.js";
import { STACKS_AT_ONCE } from "./semaphore.js";
import { survey, type OwnedObject, type Survey, type SurveyedStack } from "./survey.js";

export type Course = "build" | "teardown";

/** A folder with no configuration is no stack if its state is empty, or is that of a stack elsewhere. */
export function withoutStateFolders(surveys: readonly Survey[]): readonly Survey[] {
  const configured = surveys.filter(({ self }) => self.stack.config.exists);
  if (configured.length === 0) return surveys;
  const claimed = new Set(configured.map(({ self }) => self.place));
  const isOrphan = ({ objectCount, place }: SurveyedStack): boolean =>
    objectCount !== 0 && (place === undefined || !claimed.has(place));
  return surveys.filter(({ self }) => self.stack.config.exists || isOrphan(self));
}

function refuseSharedPlaces(surveys: readonly Survey[]): void {
  const keepers = new Map<string, string>();
  for (const { name, place } of surveys.map(({ self }) => self)) {
    if (place === undefined) continue;
    const rival = keepers.get(place);
    if (rival !== undefined)
      fail("stacks-overlap", "Two stacks share one state", `${rival} and ${name} both keep theirs at ${place}.`);
    keepers.set(place, name);
  }
}

/** Two states have it in common only if one is a copy of the other. */
export function recordIdentity(lineage: string | undefined, { key, value }: OwnedObject): string {
  const id = entryOf(value, "id");
  return JSON.stringify([lineage, key, id?.kind === "string" && id.value]);
}

/** A copy of a state, such as a backup, would delete the original's objects without their protections or their order. */
function refuseCopiedStates(surveys: readonly Survey[]): void {
  const owners = new Map<string, SurveyedStack>();
  for (const { self, lineage, objects } of surveys) {
    for (const object of objects) {
      const { key, address } = object;
      if (address.mode !== "managed") continue;
      const identity = recordIdentity(lineage, object);
      const rival = owners.get(identity);
      if (rival) {
        const detail =
          `The states of ${rival.name} and ${self.name} both hold ${key}, and one is a copy of the other. ` +
          "Move the copy out of this directory, or take the object out of one state.";
        fail("stacks-overlap", "Two stacks hold one object", detail);
      }
      owners.set(identity, self);
    }
  }
}

/** An example is a stack once it has state. Until `init` has run in it, nobody is taken to have applied it here. */
function isUnusedExample({ self }: Survey): boolean {
  const mayHaveState = self.objectCount === undefined && existsSync(self.stack.dataDir);
  return isExample(self) && !self.hasState && !mayHaveState;
}

/** A workspace need not be in every stack, but a teardown of one that is in none is a slip. */
async function withWorkspace(surveys: readonly Survey[]): Promise<readonly Survey[]> {
  const missing = await settleAll(
    surveys.map(async ({ self }) =>
      self.objectCount === 0 && !self.hasState ? workspacesInstead(self.stack) : undefined,
    ),
  );
  const found = surveys.filter((_, at) => !missing[at]);
  const [first] = surveys;
  if (first && found.length === 0)
    refuseMissingWorkspace(first.self.stack.workspace, [...new Set(missing.flatMap((names) => names ?? []))]);
  return found;
}

/** Fills in what each stack needs. */
export function linkStacks(surveys: readonly Survey[], diagnostics: Diagnostics): void {
  refuseSharedPlaces(surveys);
  refuseCopiedStates(surveys);
  linkByRemoteState(surveys, diagnostics);
  linkByHeldIds(surveys, diagnostics);
}

/** In a teardown, `unread` names the other workspaces whose states cannot be read. */
export type StackSet = Readonly<{ all: SurveyedStack[]; unread: readonly string[] }>;

export async function surveyStacks(request: Request): Promise<StackSet> {
  const { diagnostics } = request;
  const surveyed = await mapAtOnce(discoverStacks(request), STACKS_AT_ONCE, (one) => survey(one, diagnostics));
  const found = withoutStateFolders(surveyed.filter((one) => !isUnusedExample(one)));
  if (found.length === 0) fail("no-configuration", "No stacks", `There are only examples in and under ${request.dir}.`);
  const tearsDown = request.mode === "destroy";
  const surveys = tearsDown ? await withWorkspace(found) : found;
  linkStacks(surveys, diagnostics);
  const unread = tearsDown ? await refuseUsersElsewhere(found, surveys, diagnostics) : [];
  return { all: surveys.map(({ self }) => self), unread };
}

/** A state that cannot be read may hold the id of any other stack's object, so the order of a teardown is in doubt. */
export function refuseUnreadStates({ all, unread: elsewhere }: StackSet, otherwise: string): void {
  const unread = [...all.filter(({ objectCount }) => objectCount === undefined).map(({ name }) => name), ...elsewhere];
  if (unread.length === 0) return;
  const detail = `The state of ${unread.join(", ")} cannot be read, so a teardown might delete what is still needed there.`;
  fail("stack-order-unknown", "The order of the stacks is in doubt", `${detail} Put that right, or ${otherwise}.`);
}

/** The stacks that must be done before this one: those that it needs or, in a teardown, those that need it. */
export function predecessors(all: readonly SurveyedStack[], stack: SurveyedStack, course: Course): SurveyedStack[] {
  return course === "teardown" ? all.filter(({ needs }) => needs.has(stack)) : [...stack.needs.keys()];
}

/** Groups that can run together, each after all before it. */
export function waves(all: readonly SurveyedStack[], course: Course): SurveyedStack[][] {
  const depths = new Map<SurveyedStack, number>();
  const before = (stack: SurveyedStack): SurveyedStack[] => predecessors(all, stack, course);
  // With no cycles, each component is one stack, and comes after all that it leads to.
  for (const stack of components(all, before).flat()) {
    depths.set(stack, Math.max(-1, ...before(stack).map((one) => depths.get(one) ?? 0)) + 1);
  }
  return Array.from({ length: Math.max(...depths.values()) + 1 }, (_, depth) =>
    all.filter((stack) => depths.get(stack) === depth),
  );
}

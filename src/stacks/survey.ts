// What one stack's configuration and state tell of its place among the others.
import { warning, type Diagnostics } from "../base/diagnostic.js";
import { errorsOf, ignoreErrors } from "../base/errors.js";
import { storedValue } from "../clients/records.js";
import type { Existing } from "../plan/ids.js";
import type { ProviderCatalog, ProviderSchema } from "../providers/provider.js";
import { readState } from "../run/open-state.js";
import { inWorkspace } from "../run/stack.js";
import type { State } from "../state/state.js";
import { unknownCreates } from "../state/unknown-creates.js";
import type { Member } from "./discover.js";
import { ownPlace, placesRead } from "./state-places.js";

export type SurveyedStack = Member &
  Readonly<{
    /** Where it keeps its state, if that can be told. */
    place?: string;
    /** How many managed objects its state holds, or names as creates of unknown outcome. Undefined when the state cannot be read. */
    objectCount?: number;
    /** Whether its workspace has a state at all. */
    hasState: boolean;
    /** The stacks that it stands on, each with the reason. They form no cycle. */
    needs: Map<SurveyedStack, string>;
    /** Needs that would have closed a cycle, and so have no say in the order. */
    unorderedNeeds: Set<SurveyedStack>;
  }>;

export type OwnedObject = Existing & Readonly<{ owner: SurveyedStack }>;

export type Survey = Readonly<{
  self: SurveyedStack;
  lineage?: string;
  objects: readonly OwnedObject[];
  /** By the address of a `terraform_remote_state`, the places that it reads. */
  reads: ReadonlyMap<string, readonly string[]>;
}>;

type Found = Readonly<{ place?: string; state?: State; objectCount?: number }>;

/** The managed objects, and the creates of unknown outcome. */
export function countObjects(state: State): number {
  const managed = [...state.objects.values()].filter(({ address }) => address.mode === "managed");
  return managed.length + unknownCreates(state).length;
}

async function findState({ name, stack }: Member, diagnostics: Diagnostics): Promise<Found> {
  let place: string | undefined;
  try {
    place = await ownPlace(stack);
    const state = await readState(stack, "needed");
    return { place, state, objectCount: state ? countObjects(state) : 0 };
  } catch (error) {
    const causes = errorsOf(error).map(({ summary, detail }) => `${summary}: ${detail}`);
    const detail = `${name} may need stacks that its configuration does not name.\n\n${causes.join("\n")}`;
    diagnostics.add(warning("stack-order-unknown", "A stack's state cannot be read", detail));
    return { place };
  }
}

/** The schema tells arguments from computed back-references. Ids are found without it, as on a fresh checkout. */
async function installedSchema(catalog: ProviderCatalog, source: string): Promise<ProviderSchema | undefined> {
  if (!catalog.isInstalled(source)) return undefined;
  return catalog.schema(source).catch(ignoreErrors);
}

export async function survey(member: Member, diagnostics: Diagnostics, only?: "recorded"): Promise<Survey> {
  const { place, state, objectCount } = await findState(member, diagnostics);
  const self: SurveyedStack = {
    ...member,
    place,
    objectCount,
    hasState: state !== undefined,
    needs: new Map(),
    unorderedNeeds: new Set(),
  };
  const catalog = member.stack.request.host.openCatalog(member.stack);
  try {
    const objects: OwnedObject[] = [];
    for (const [key, object] of state?.objects ?? []) {
      const { address } = object;
      const { source } = object.provider;
      const schema = (await installedSchema(catalog, source))?.resource(address.mode, address.type);
      objects.push({ key, address, source, block: schema?.block, value: storedValue(object, schema), owner: self });
    }
    return { self, lineage: state?.lineage, objects, reads: await placesRead(member.stack, state, catalog, only) };
  } finally {
    await catalog.close();
  }
}

export function memberIn({ name, stack }: Member, workspace: string): Member {
  return { name: `${name} (workspace ${workspace})`, stack: inWorkspace(stack, workspace) };
}

// Keeps the records of where each provider acts in step with the objects in state.
import type { StateSession } from "../backends/session.js";
import type { ProviderClient } from "../clients/client.js";
import { scopeKey, SCOPES, type PlannedScope } from "../clients/scope/record.js";
import type { Plan } from "../plan/plan.js";
import { applyEntries, entriesOf, putEntries, setSection, type SectionEdit } from "../state/sections.js";
import type { State } from "../state/state.js";

function withProved(state: State, scopes: readonly PlannedScope[]): SectionEdit {
  const proved = scopes.flatMap(({ key, record, isProved }) => (isProved ? [[key, record] as const] : []));
  return setSection(state, SCOPES, new Map([...entriesOf(state, SCOPES), ...proved]));
}

/** The state that an apply starts from. */
export function startingState({ priorState, scopes = [] }: Plan): State {
  const state = priorState.clone();
  applyEntries(state.sections, withProved(state, scopes).entries);
  return state;
}

/** Before the provider's first create, update or import, so that no kill leaves an object without the record. */
export async function recordScope(
  session: StateSession,
  client: ProviderClient,
  planned: readonly PlannedScope[] = [],
): Promise<void> {
  const scope = await client.concludeScope();
  // That the inputs are the plan's shows nothing of the objects which the plan did not read.
  if (!scope || planned.some(({ key, isProved }) => key === scope.key && !isProved)) return;
  const edit = withProved(session.state, [scope]);
  if (edit.entries.length > 0) session.record(edit);
}

/** A provider that has no object left may be pointed anywhere. */
export function dropUnusedScopes(state: State): void {
  const unused = new Set(state.sections.get(SCOPES.name)?.keys());
  for (const { address, provider } of state.objects.values()) {
    if (unused.size === 0) return;
    if (address.mode === "managed") unused.delete(scopeKey(provider));
  }
  for (const key of unused) putEntries(state, SCOPES, [[key, undefined]]);
}

// Time passes between a plan and a delete, so the evidence against a leftover is checked again at the last moment.
import { fail } from "../../base/diagnostic.js";
import type { ProviderClient } from "../../clients/client.js";
import { identityConflict } from "../../clouds/rules/ids.js";
import { unmarkDeep } from "../../values/marks.js";
import type { Value } from "../../values/value.js";
import { connectionTo, Finder, SWEEP_LIMIT_MS } from "./finder.js";
import { placeConflict, placeOf } from "./place.js";
import { tagsDigest, type Grounds } from "./search.js";
import { IN_USE } from "./verdicts.js";

/** Why the object must not be deleted after all. `planned` is the object as the plan saw it. */
async function objectionNow(finder: Finder, grounds: Grounds, planned: Value): Promise<string | undefined> {
  const { object, mustBeGone, mustBeIdle } = grounds;
  const [place, now, owner] = await Promise.all([
    placeOf(finder),
    finder.examine(object),
    mustBeGone && finder.examine(mustBeGone),
  ]);
  if (grounds.place && !place) return "it cannot be told where the provider is signed in";
  const elsewhere = grounds.place && place && placeConflict(grounds.place, place);
  if (elsewhere) return elsewhere;
  if (now.kind === "gone") return undefined;
  if (now.kind === "failed") return `it could not be read: ${now.error}`;
  if (owner?.kind === "alive") return `${mustBeGone?.id} is alive, and it may be that object's`;
  if (owner?.kind === "failed") return `it could not be shown that ${mustBeGone?.id} is gone: ${owner.error}`;

  const { value } = now.object;
  const other = identityConflict(finder.client.address.source, now.type, unmarkDeep(planned), value);
  if (other !== undefined) return `it is another object now: ${other}`;
  if (tagsDigest(finder.table.tagsOf(value)) !== grounds.tags) return "its tags have changed";
  return mustBeIdle && finder.table.isIdle[now.type]?.(value) === false ? IN_USE : undefined;
}

/** Throws unless the evidence against a leftover still holds. */
export async function confirmLeftover(client: ProviderClient, grounds: Grounds, planned: Value): Promise<void> {
  const objection = await objectionNow(new Finder(await connectionTo(client), SWEEP_LIMIT_MS), grounds, planned);
  if (objection === undefined) return;
  const detail = `It was a leftover when the plan was made, but ${client.context.secrets.text(objection)}.`;
  fail("leftover-changed", "A leftover was not deleted", detail);
}

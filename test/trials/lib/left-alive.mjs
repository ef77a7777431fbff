// For an object whose provider, told so by one of its arguments, reports a delete as done and leaves it alive.
import assert from "node:assert/strict";
import { succeeded } from "./trial.mjs";
import { events } from "./events.mjs";

/** What the plan does not say of the object, as a list of complaints. It must differ from that of the plain delete of `other`. */
export async function planComplaints(t, address, other) {
  const planned = events(succeeded(await t.subject(["plan", "-destroy", "-json"]))).filter(
    ({ type }) => !type.startsWith("refresh_"),
  );
  const shape = (name) =>
    planned
      .filter((event) => JSON.stringify(event).includes(name))
      .map(({ type, change: { resource, ...change } = {} }) => JSON.stringify([type, change]))
      .join();
  return shape(address) === shape(other) ? [`the plan shows ${address} as a plain delete`] : [];
}

/** The same for the text of a run that really deleted `deleted` objects, and for `leaks` after it. */
export async function runComplaints(t, { output }, { address, id, deleted }) {
  const closing = output.split(/^.*: (?:Destroying\.\.\.|Destruction complete).*$/m).at(-1);
  const counted = [...closing.matchAll(/(\d+) (?:deleted|destroyed)/g)].map(([, count]) => Number(count));
  assert.ok(counted.length > 0, "the run ends with no count");
  const { objects } = JSON.parse((await t.subject(["leaks", "-json"])).stdout);
  return [
    counted.some((count) => count !== deleted) && `${Math.max(...counted)} counted as deleted, not ${deleted}`,
    !closing.includes(address) && !closing.includes(id) && "the summary does not name it",
    objects.some((object) => object.address === address && object.status === "gone") && "leaks says it is gone",
  ].filter(Boolean);
}

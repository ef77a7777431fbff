// Which of the objects that are alive may go back into state. None comes back only to be deleted, unless that is asked.
import { problem, withNext, type Diagnostic } from "../../base/diagnostic.js";
import type { Leak } from "../../inventory/leak-status.js";
import type { Request } from "../../run/request.js";
import type { State } from "../../state/state.js";

function notRestored({ address, id }: Leak, why: string): Diagnostic {
  const detail = `${address}${id === undefined ? "" : ` [id=${id}]`} is alive, but ${why}.`;
  return problem("not-restored", "An object was not put back", detail);
}

/** An object that `targets` names is asked for. One whose address is taken never comes back: nothing says which to keep. */
export function restorable(alive: readonly Leak[], today: State, { targets, diagnostics }: Request): Leak[] {
  const taken = new Set(today.objects.keys());
  return alive.filter((leak) => {
    const { address, restoreAs, released, doomedBecause } = leak;
    if (released && targets.length === 0) return false;
    if (restoreAs !== address && taken.has(address)) {
      const refusal = notRestored(leak, "another object has its address, and one of the two would be deleted");
      const purpose = "To manage this one again, first let go of the other, which stays alive";
      diagnostics.add(withNext(refusal, purpose, "state", "rm", address));
      return false;
    }
    if (doomedBecause !== undefined && targets.length === 0) {
      const refusal = notRestored(leak, `${doomedBecause}, so the next apply would delete it`);
      diagnostics.add(withNext(refusal, "If it is meant to go", "leaks", "-restore", `-target=${address}`));
      return false;
    }
    if (restoreAs === address) taken.add(address);
    return true;
  });
}

import { targetContains } from "../../addresses/target.js";
import { fail, refuseOption } from "../../base/diagnostic.js";
import { parseTarget } from "../../lang/parse-address.js";
import { editState, requireState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";
import { settleCreates, unknownCreates } from "../../state/unknown-creates.js";
import { instanceNames } from "./list.js";

export type DismissCreatesOptions = StackOptions &
  Readonly<{
    /** Modules, resources or instances. */
    addresses?: readonly string[];
    /** In place of `addresses`. */
    all?: boolean;
  }>;

/** Takes the user's word that creates of unknown outcome left no object. */
export function dismissCreates(request: Request<DismissCreatesOptions>): Promise<{ dismissed: string[] }> {
  const { addresses = [], all = false } = request;
  if (all === addresses.length > 0) refuseOption("Give either addresses, or -all.");
  const targets = addresses.map(parseTarget);
  return editState(openStack(request), { operation: "state-dismiss", quietOnCreates: true }, (session) => {
    const creates = unknownCreates(requireState(session));
    const missed = targets.findIndex((target) => !creates.some(({ address }) => targetContains(target, address)));
    if (missed >= 0) {
      fail("no-such-object", "No such create", `State names no create of unknown outcome at ${addresses[missed]}.`);
    }
    const named = creates.filter(({ address }) => all || targets.some((target) => targetContains(target, address)));
    session.record(settleCreates(named));
    return { dismissed: instanceNames(named) };
  });
}

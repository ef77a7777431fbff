import { formatInstance } from "../../addresses/instance.js";
import { fail } from "../../base/diagnostic.js";
import { parseInstanceAddress } from "../../lang/parse-address.js";
import { editState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { openStack } from "../../run/stack.js";

export type TaintOptions = StackOptions & Readonly<{ address: string; allowMissing?: boolean }>;

/** `changed` is false when `allowMissing` let a missing object pass. */
export type Tainted = Readonly<{ address: string; changed: boolean }>;

function setTainted(request: Request<TaintOptions>, tainted: boolean): Promise<Tainted> {
  const { diagnostics } = request;
  const parsed = parseInstanceAddress(request.address);
  const address = formatInstance(parsed);
  if (parsed.mode !== "managed")
    fail("invalid-address", "Invalid resource address", `${address} is not a managed resource.`);
  const operation = tainted ? "taint" : "untaint";
  return editState(openStack(request), { operation }, (session) => {
    const object = session.state.objects.get(address);
    if (!object) {
      const [summary, detail] = ["No such resource instance", `State holds no current object at ${address}.`];
      if (!request.allowMissing) fail("no-such-object", summary, detail);
      diagnostics.warn("no-such-object", summary, detail);
      return { address, changed: false };
    }
    if (!tainted && !object.tainted)
      fail("invalid-address", "Resource instance is not tainted", `${address} has no taint to remove.`);
    session.record({ put: [{ ...object, tainted }] });
    return { address, changed: true };
  });
}

/** Marks an object to be replaced by the next apply. */
export const taint = (request: Request<TaintOptions>): Promise<Tainted> => setTainted(request, true);

export const untaint = (request: Request<TaintOptions>): Promise<Tainted> => setTainted(request, false);

// The plans of many stacks in one file, so that none can be lost or swapped on its way to the apply.
import { gunzipSync, gzipSync } from "node:zlib";
import { fail } from "../base/diagnostic.js";
import type { PlanMode } from "../plan/plan.js";
import { holdsManyPlans, MANY_PLANS_SIGNATURE } from "../plan/saved/format.js";

const FORMAT_VERSION = 1;

/** `plan` is the stack's own saved plan. One that keeps what another's protected objects need has none. */
export type SavedStack = Readonly<{ dir: string; after: readonly string[]; keptFor: readonly string[]; plan?: Buffer }>;

export type SavedPlans = Readonly<{ mode: PlanMode; stacks: readonly SavedStack[] }>;

type Stored = Readonly<{ mode: PlanMode; stacks: readonly (Omit<SavedStack, "plan"> & { plan?: string })[] }>;

export function encodePlans({ mode, stacks }: SavedPlans): Buffer {
  const stored: Stored = {
    mode,
    stacks: stacks.map(({ dir, after, keptFor, plan }) => ({ dir, after, keptFor, plan: plan?.toString("base64") })),
  };
  return Buffer.concat([Buffer.from(`${MANY_PLANS_SIGNATURE}${FORMAT_VERSION}\n`), gzipSync(JSON.stringify(stored))]);
}

export function decodePlans(content: Buffer, name: string): SavedPlans {
  const refuse = (why: string): never => fail("unreadable-plan", "Cannot read the saved plans", `${name} ${why}`);
  if (!holdsManyPlans(content)) refuse("was not saved by plan -all. A plan of one stack is applied without -all.");
  const end = content.indexOf("\n");
  if (Number(content.toString("latin1", MANY_PLANS_SIGNATURE.length, end)) > FORMAT_VERSION)
    refuse("was saved by a newer rewild.");
  try {
    // The checksum in the gzip stream vouches for the shape.
    const { mode, stacks } = JSON.parse(gunzipSync(content.subarray(end + 1)).toString()) as Stored;
    return {
      mode,
      stacks: stacks.map(({ plan, ...rest }) => ({
        ...rest,
        plan: plan === undefined ? undefined : Buffer.from(plan, "base64"),
      })),
    };
  } catch {
    return refuse("is damaged.");
  }
}

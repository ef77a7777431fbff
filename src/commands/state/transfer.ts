import { preparePush, type RescuePush } from "../../backends/session/rescue.js";
import { fail, problem, raise, withNext } from "../../base/diagnostic.js";
import { listSome } from "../../base/wording.js";
import { editState, readState } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { encryptionOf } from "../../run/stack-backend.js";
import { openStack, type Stack } from "../../run/stack.js";
import { isEncrypted } from "../../state/cipher.js";
import { editBetween } from "../../state/edit.js";
import { decodeState, serializeState } from "../../state/format.js";
import { isLocators } from "../../state/history/locators.js";
import { keyOf, type State } from "../../state/state.js";

export type PushStateOptions = StackOptions &
  Readonly<{
    content: Buffer;
    /** Where the content came from, for errors. */
    name: string;
    /** Overwrite even a newer, unrelated or damaged state. */
    force?: boolean;
  }>;

/** The state as plain JSON, or an empty text when there is none. */
export async function pullState(request: Request): Promise<{ text: string }> {
  const state = await readState(openStack(request));
  return { text: state ? serializeState(state) : "" };
}

/** A state file that the user supplies, which may be plain even where the stack's own state is not. */
export async function decodeGivenState(stack: Stack, content: Buffer, name: string): Promise<State> {
  return decodeState(
    isEncrypted(content) ? (await encryptionOf(stack).state().open(content, name)).plain : content,
    name,
  );
}

function objectionTo(pushed: State, current: State, rescue: RescuePush | undefined): string | undefined {
  if (rescue?.isUntouched) return undefined;
  if (rescue?.dropped.length) {
    return `Another run has written since, and these of its objects would leave state:\n\n${listSome(rescue.dropped.map(keyOf))}`;
  }
  if (current.objects.size === 0 && current.outputs.size === 0) return undefined;
  if (!current.lineage || !pushed.lineage) {
    const lost = [...current.objects].find(
      ([key, { address }]) => address.mode === "managed" && !pushed.objects.has(key),
    );
    return lost && `There is no lineage to compare, and it lacks ${lost[0]}, which the current state holds.`;
  }
  if (pushed.lineage !== current.lineage) {
    return `Its lineage is ${pushed.lineage}, so it is unrelated to the current state, of lineage ${current.lineage}.`;
  }
  if (pushed.serial < current.serial) {
    return `Its serial is ${pushed.serial}, so it is older than the current state, of serial ${current.serial}.`;
  }
  if (pushed.serial === current.serial && editBetween(current, pushed)) {
    return `It differs from the current state, yet has the same serial, ${current.serial}.`;
  }
  return undefined;
}

export async function pushState(request: Request<PushStateOptions>): Promise<void> {
  const stack = openStack(request);
  const pushed = await decodeGivenState(stack, request.content, request.name);
  if (isLocators(pushed)) {
    const detail = `${request.name} is no whole state: it holds only what finds each object again.`;
    raise(
      withNext(
        problem("push-refused", "Failed to write state", detail),
        "To put back those that are alive",
        "leaks",
        "-restore",
        request.name,
      ),
    );
  }
  return editState(stack, { operation: "state-push", replacesDamaged: request.force }, (session) => {
    const rescue = preparePush(pushed, session);
    const objection = request.force ? undefined : objectionTo(pushed, session.state, rescue);
    if (objection) {
      fail(
        "push-refused",
        "Failed to write state",
        `${request.name} was not pushed. ${objection}\n\nTo overwrite anyway, use -force.`,
      );
    }
    const { lineage, serial } = session.state;
    const isThere = pushed.lineage === lineage && pushed.serial <= serial && !editBetween(session.state, pushed);
    if (!isThere || !session.exists) session.overwrite(pushed, pushed.serial + 1);
  });
}

// What the backend's other workspaces hold. They share the stack's names and tags, so theirs look most like its own.
import { ignoreErrors, mapAtOnce } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import { namesOf } from "../../clouds/rules/leftovers.js";
import { readState } from "../open-state.js";
import { chooseBackend, withBackend } from "../stack-backend.js";
import { inWorkspace, type Stack } from "../stack.js";
import { objectsIn } from "./evidence.js";

const MOST_AT_ONCE = 8;

export async function otherWorkspaceNames(stack: Stack): Promise<string[]> {
  const names = await withBackend(stack, await chooseBackend(stack, "needed"), async (backend) =>
    backend.singleWorkspace ? [] : backend.workspaces(),
  );
  return names.filter((workspace) => workspace !== stack.workspace);
}

/** The workspace of each object, by `namesOf`. One that cannot be read gives a warning. */
export async function heldByOtherWorkspaces(stack: Stack): Promise<Map<string, string>> {
  const { request } = stack;
  const held = new Map<string, string>();
  const names = request.statePath === undefined ? await otherWorkspaceNames(stack).catch(ignoreErrors) : [];
  const unread = names ? [] : ["the list of workspaces"];
  await mapAtOnce(names ?? [], MOST_AT_ONCE, async (workspace) => {
    try {
      const state = await readState(inWorkspace(stack, workspace), "needed");
      for (const { record, value } of state ? objectsIn(state) : []) {
        for (const name of namesOf(record.provider.source, record.address.type, value)) held.set(name, workspace);
      }
    } catch (error) {
      ignoreErrors(error);
      unread.push(workspace);
    }
  });
  if (unread.length > 0) {
    const detail = `The sweep cannot tell whether one of these holds what it lists:\n${listSome(unread.sort())}`;
    request.diagnostics.warn("not-searched", "Other workspaces cannot be read", detail);
  }
  return held;
}

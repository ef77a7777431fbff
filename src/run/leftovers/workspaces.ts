// What the backend's other workspaces hold. They share the stack's names and tags, so theirs look most like its own.
import { ignoreErrors, mapAtOnce } from "../../base/errors.js";
import { namesOf } from "../../clouds/rules/leftovers.js";
import type { HeldElsewhere } from "../../inventory/leftovers/verdicts.js";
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

export async function heldByOtherWorkspaces(stack: Stack): Promise<HeldElsewhere> {
  const held = new Map<string, string>();
  const names = stack.request.statePath === undefined ? await otherWorkspaceNames(stack).catch(ignoreErrors) : [];
  if (!names) return { held, doubt: "the other workspaces cannot be listed, and one may have it in its state" };
  const unread: string[] = [];
  await mapAtOnce(names, MOST_AT_ONCE, async (workspace) => {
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
  const [first] = unread.sort();
  return { held, doubt: first && `the state of the workspace ${first} cannot be read, and may have it` };
}

// A destroy of a state that is not there would report success over a stack that is still up.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DEFAULT_WORKSPACE } from "../backends/backend.js";
import { fail } from "../base/diagnostic.js";
import { ignoreErrors } from "../base/errors.js";
import { suggestion } from "../base/suggest.js";
import { listSome } from "../base/wording.js";
import { chooseBackend, withBackend } from "./stack-backend.js";
import type { Stack } from "./stack.js";

/** The workspaces that the backend has, when the selected one is not among them. */
export async function workspacesInstead(stack: Stack): Promise<string[] | undefined> {
  if (stack.workspace === DEFAULT_WORKSPACE || stack.request.statePath !== undefined) return undefined;
  return withBackend(stack, await chooseBackend(stack, "needed"), async (backend) => {
    if (backend.singleWorkspace) return undefined;
    // Listing may be denied to a sign-in that can read its own state.
    const names = await backend.workspaces().catch(ignoreErrors);
    if (names?.includes(stack.workspace)) return undefined;
    return (await (await backend.store(stack.workspace)).read()) ? undefined : (names ?? []);
  });
}

export function refuseMissingWorkspace(workspace: string, existing: readonly string[]): never {
  const listed = existing.length > 0 ? ` These exist:\n${listSome(existing)}` : "";
  const detail = `There is no workspace "${workspace}", so nothing was destroyed.${suggestion(workspace, existing)}${listed}`;
  return fail("workspace-missing", "No such workspace", detail);
}

/** It comes before the lock, since taking that makes a workspace or a file. */
export async function requireStateToDestroy(stack: Stack): Promise<void> {
  const { statePath } = stack.request;
  const path = statePath === undefined ? undefined : resolve(stack.dir, statePath);
  if (path !== undefined && !existsSync(path)) {
    const beside = await stack.request.host.disk.list(dirname(path));
    const states = beside.filter((name) => name.endsWith(".tfstate"));
    const listed = states.length > 0 ? ` Its folder has:\n${listSome(states)}` : "";
    fail("state-missing", "No such state file", `There is no file ${statePath}, so nothing was destroyed.${listed}`);
  }
  const existing = await workspacesInstead(stack);
  if (existing) refuseMissingWorkspace(stack.workspace, existing);
  const { stateAddress, backendConfig } = stack.request;
  if (stateAddress === undefined && !backendConfig?.some(Boolean)) return;
  await withBackend(stack, await chooseBackend(stack, "needed"), async (backend) => {
    const store = await backend.store(stack.workspace);
    if (!(await store.read()))
      fail("state-missing", "No such state", `There is no state at ${store.location}, so nothing was destroyed.`);
  });
}

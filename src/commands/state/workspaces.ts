import { DEFAULT_WORKSPACE, type Backend } from "../../backends/backend.js";
import { checkWorkspaceName, saveSelectedWorkspace } from "../../backends/workspace.js";
import { fail, problem, raise, withNext } from "../../base/diagnostic.js";
import { didYouMean } from "../../base/suggest.js";
import { closing, openWorkspace } from "../../run/open-state.js";
import type { StackOptions } from "../../run/options.js";
import { readGivenFile, type Request } from "../../run/request.js";
import { chooseBackend, withBackend } from "../../run/stack-backend.js";
import { locateStack, openStack, type Stack } from "../../run/stack.js";
import type { WorkspaceDetails } from "../../stacks/workspace-facts.js";
import { State } from "../../state/state.js";
import { unknownCreates } from "../../state/unknown-creates.js";
import { instanceNames } from "./list.js";
import { decodeGivenState } from "./transfer.js";

type Named = StackOptions & Readonly<{ name: string }>;

export type NewWorkspaceOptions = Named & Readonly<{ fromState?: string }>;
export type SelectWorkspaceOptions = Named & Readonly<{ orCreate?: boolean }>;
export type DeleteWorkspaceOptions = Named & Readonly<{ force?: boolean }>;

type Workspaces = Readonly<{ stack: Stack; type: string; backend: Backend; names: string[] }>;

async function withWorkspaces<T>(request: Request, work: (found: Workspaces) => T | Promise<T>): Promise<T> {
  const stack = openStack(request);
  const choice = await chooseBackend(stack);
  const { type } = choice;
  return withBackend(stack, choice, async (backend) => {
    if (backend.singleWorkspace)
      fail("invalid-workspace", "Workspaces not supported", `The ${type} backend has only the default one.`);
    return work({ stack, type, backend, names: await backend.workspaces() });
  });
}

function checkChoice({ env }: Stack, name: string): void {
  checkWorkspaceName(name);
  if (!env.TF_WORKSPACE || env.TF_WORKSPACE === name) return;
  const detail = `TF_WORKSPACE selects "${env.TF_WORKSPACE}". Unset it to choose another.`;
  fail("invalid-workspace", "Workspace is overridden", detail);
}

function refuseMissing(name: string, names: readonly string[]): never {
  const similar = didYouMean(name, names);
  const detail = `Workspace "${name}" doesn't exist.${similar ? ` Did you mean "${similar}"?` : ""}`;
  const missing = problem("workspace-missing", "No such workspace", detail);
  return raise(similar ? missing : withNext(missing, "To create it, run", "workspace", "new", name));
}

async function create({ stack, type, backend }: Workspaces, name: string, state?: State): Promise<void> {
  // The local backend makes a workspace's folder when it locks; the others list a workspace once it has a state.
  const lock = type === "local" || stack.request.lock;
  const options = { operation: "workspace-new", backend: type, workspace: name, lock };
  await closing(stack, await openWorkspace(stack, backend, options), (session) => {
    if (state) session.overwrite(state, state.serial);
    else if (type !== "local" && !session.exists) session.overwrite(new State(), 1);
  });
}

export type ListWorkspacesOptions = StackOptions & Readonly<{ details?: boolean }>;

/** `overridden` says that `TF_WORKSPACE` chose the current one. `details` are there when they were asked for. */
export type WorkspaceList = Readonly<{
  workspaces: string[];
  current: string;
  overridden: boolean;
  details: readonly WorkspaceDetails[];
}>;

export function listWorkspaces(request: Request<ListWorkspacesOptions>): Promise<Partial<WorkspaceList>> {
  return withWorkspaces(request, async ({ stack, backend, names }) => {
    const list = { workspaces: names, current: stack.workspace, overridden: Boolean(stack.env.TF_WORKSPACE) };
    if (!request.details) return list;
    const details = await (await import("../../stacks/workspace-facts.js")).readDetails(stack, backend, names);
    request.diagnostics.addAll(details.flatMap(({ errors }) => errors));
    return { ...list, details };
  });
}

export function showWorkspace(request: Request): { current: string } {
  return { current: locateStack(request).workspace };
}

/** Creates a workspace and selects it. `fromState` is a state file to start it with. */
export function newWorkspace(request: Request<NewWorkspaceOptions>): Promise<void> {
  const { name, fromState } = request;
  return withWorkspaces(request, async (found) => {
    const { stack, names } = found;
    checkChoice(stack, name);
    if (names.includes(name)) fail("invalid-workspace", "Workspace exists", `Workspace "${name}" already exists.`);
    const content =
      fromState && (await readGivenFile(stack, fromState, "unreadable-state", "Cannot read the state file"));
    await create(found, name, content ? await decodeGivenState(stack, content, fromState) : undefined);
    await saveSelectedWorkspace(stack.dataDir, name);
  });
}

export function selectWorkspace(request: Request<SelectWorkspaceOptions>): Promise<{ created: boolean }> {
  const { name, orCreate } = request;
  return withWorkspaces(request, async (found) => {
    const { stack, names } = found;
    checkChoice(stack, name);
    const created = !names.includes(name);
    if (created && !orCreate) refuseMissing(name, names);
    if (created) await create(found, name);
    await saveSelectedWorkspace(stack.dataDir, name);
    return { created };
  });
}

/** `force` deletes a workspace even while its state holds objects, which are then forgotten. */
export function deleteWorkspace(request: Request<DeleteWorkspaceOptions>): Promise<void> {
  const { name, force } = request;
  return withWorkspaces(request, async ({ stack, type, backend, names }) => {
    checkWorkspaceName(name);
    if (!names.includes(name)) refuseMissing(name, names);
    if (name === stack.workspace)
      fail("invalid-workspace", "Workspace is active", `Select another workspace before deleting "${name}".`);
    if (name === DEFAULT_WORKSPACE)
      fail("invalid-workspace", "Workspace cannot be deleted", "The default workspace always exists.");
    const rules = { operation: "workspace-delete", backend: type, workspace: name };
    await closing(stack, await openWorkspace(stack, backend, rules), (session) => {
      const managed = [...session.state.objects.values()].filter(({ address }) => address.mode === "managed");
      const named = [...managed, ...unknownCreates(session.state)];
      if (named.length === 0) return;
      const list = instanceNames(named).map((address) => `  ${address}`);
      const held = `The state of "${name}" holds these objects, or creates of unknown outcome for them:\n\n${list.join("\n")}\n\n`;
      if (!force)
        fail(
          "workspace-not-empty",
          "Workspace is not empty",
          `${held}Destroy them first, or use -force to forget them.`,
        );
      request.diagnostics.warn(
        "objects-forgotten",
        "Objects were forgotten",
        `${held}They may still exist. The history keeps their last state.`,
      );
      session.replace(new State());
    });
    await backend.deleteWorkspace(name);
  });
}

import { fail } from "../../base/diagnostic.js";
import { fieldOf, textField } from "../../config/json.js";
import { unless } from "../remote.js";
import { refusedWith, type Api } from "./api.js";

/** What the workspaces of a stack have in common on the host. */
export type Grouping = Readonly<{ tags: readonly string[]; project: string | undefined }>;

export type Workspace = Readonly<{
  /** Its path in the API. */
  path: string;
  attributes: unknown;
  /** Who holds the lock and why, or undefined when nobody does. */
  lock: Readonly<{ owner: string; reason: string }> | undefined;
  hasState: boolean;
}>;

export function workspaceIn(data: unknown): Workspace {
  const id = textField(data, "id");
  if (!id) throw new Error("the answer does not describe a workspace");
  const attributes = fieldOf(data, "attributes");
  const owner = textField(data, "relationships", "locked-by", "data", "id") ?? "";
  return {
    path: `workspaces/${encodeURIComponent(id)}`,
    attributes,
    lock: fieldOf(attributes, "locked") ? { owner, reason: textField(attributes, "locked-reason") ?? "" } : undefined,
    hasState: Boolean(fieldOf(data, "relationships", "current-state-version", "data")),
  };
}

async function findWorkspace(api: Api, name: string): Promise<Workspace | undefined> {
  const found = api.send("GET", `${api.home}/workspaces/${encodeURIComponent(name)}`).then(workspaceIn);
  return unless(refusedWith(404), found);
}

/** The host gives one answer for what is missing and what is denied, so neither can pass for an empty state. */
export async function requireWorkspace(api: Api, name: string): Promise<Workspace> {
  return (
    (await findWorkspace(api, name)) ??
    fail(
      "workspace-missing",
      "No such workspace",
      `${api.host} has no workspace ${api.organization}/${name}, or the token may not see it.`,
    )
  );
}

export async function findProject(api: Api, name: string): Promise<string | undefined> {
  const projects = await api.list(`${api.home}/projects`, { "filter[names]": name });
  return textField(
    projects.find((project) => textField(project, "attributes", "name") === name),
    "id",
  );
}

async function ensureProject(api: Api, name: string): Promise<string | undefined> {
  const data = { type: "projects", attributes: { name } };
  return (await findProject(api, name)) ?? textField(await api.send("POST", `${api.home}/projects`, { data }), "id");
}

/** A workspace that exists but is hidden makes this fail, since its name is taken. */
export async function ensureWorkspace(api: Api, name: string, { tags, project }: Grouping): Promise<Workspace> {
  const found = await findWorkspace(api, name);
  if (found) return found;
  const relationships = {
    tags: tags.length > 0 ? { data: tags.map((tag) => ({ type: "tags", attributes: { name: tag } })) } : undefined,
    project: project && { data: { type: "projects", id: await ensureProject(api, project) } },
  };
  const data = { type: "workspaces", attributes: { name, "execution-mode": "local" }, relationships };
  return workspaceIn(await api.send("POST", `${api.home}/workspaces`, { data }));
}

/** Whether the host, and not the user's machine, runs this workspace's plans. */
export async function runsRemotely(api: Api, { attributes }: Workspace): Promise<boolean> {
  const mode = textField(attributes, "execution-mode");
  if (mode ? mode === "local" : !fieldOf(attributes, "operations")) return false;
  return fieldOf(await api.send("GET", `${api.home}/entitlement-set`), "attributes", "operations") !== false;
}

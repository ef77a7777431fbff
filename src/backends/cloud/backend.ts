// The `cloud` block and the `remote` backend differ only in how they name workspaces.
import { fail, problem, raise, withNext } from "../../base/diagnostic.js";
import { textField } from "../../config/json.js";
import type { BlockSchema } from "../../values/schema.js";
import { setType, STRING, type Type } from "../../values/types.js";
import { DEFAULT_WORKSPACE, type Backend, type BackendContext, type StateStore } from "../backend.js";
import { DELETE, LIST } from "../remote.js";
import { settingsSchema, type Settings } from "../settings.js";
import { Api } from "./api.js";
import { CloudStore } from "./store.js";
import { ensureWorkspace, findProject, requireWorkspace, type Grouping } from "./workspace.js";

const UNGROUPED: Grouping = { tags: [], project: undefined };

/** `localName` is what the stock engines call the one workspace in a working directory. */
function oneWorkspace(api: Api, name: string, localName: string, grouping: Grouping, { env }: BackendContext): Backend {
  const store = new CloudStore(api, name, grouping, env);
  const unsupported = (): never =>
    fail("invalid-workspace", "Workspaces not supported", `This backend has only ${store.location}.`);
  return {
    singleWorkspace: true,
    async initialize() {
      await api.calls.run("Failed to create the workspace", store.location, () => ensureWorkspace(api, name, grouping));
      return localName === DEFAULT_WORKSPACE ? undefined : localName;
    },
    workspaces: () => Promise.resolve([localName]),
    store: (workspace) => Promise.resolve([DEFAULT_WORKSPACE, localName].includes(workspace) ? store : unsupported()),
    deleteWorkspace: unsupported,
    close: () => Promise.resolve(),
  };
}

/** Stands for the default workspace, which may be named, as in a migration, but not used. */
function unselected(location: string): StateStore {
  const missing = problem("workspace-missing", "No workspace selected", `${location} has no default workspace.`);
  const refuse = (): never => raise(withNext(missing, "Set TF_WORKSPACE, or run", "workspace", "select", "NAME"));
  return {
    location,
    read: refuse,
    write: refuse,
    lock: refuse,
    holdsLock: refuse,
    unlock: refuse,
    forceUnlock: refuse,
  };
}

function manyWorkspaces(api: Api, prefix: string, grouping: Grouping, { env }: BackendContext): Backend {
  const location = `${api.host}/${api.organization}`;
  const fullName = (workspace: string): string => (workspace.startsWith(prefix) ? workspace : prefix + workspace);
  const workspaces = (): Promise<string[]> =>
    api.calls.run(LIST, location, async () => {
      const filter: Record<string, string> = prefix
        ? { "search[name]": prefix }
        : { "search[tags]": grouping.tags.join() };
      const project = grouping.project && (await findProject(api, grouping.project));
      if (project) filter["filter[project][id]"] = project;
      const found = await api.list(`${api.home}/workspaces`, filter);
      const names = found.map((workspace) => textField(workspace, "attributes", "name") ?? "");
      return names.flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : [])).sort();
    });
  return {
    async initialize(workspace) {
      const names = await workspaces();
      return workspace === DEFAULT_WORKSPACE && names.length === 1 ? names[0] : undefined;
    },
    workspaces,
    store: (workspace) =>
      Promise.resolve(
        workspace === DEFAULT_WORKSPACE
          ? unselected(location)
          : new CloudStore(api, fullName(workspace), grouping, env),
      ),
    deletesOnlyUnlocked: true,
    deleteWorkspace: (workspace) =>
      api.calls.run(DELETE, location, async () => {
        await api.send("DELETE", (await requireWorkspace(api, fullName(workspace))).path);
      }),
    close: () => Promise.resolve(),
  };
}

function openCloud(settings: Settings, context: BackendContext): Backend {
  const api = new Api(settings, context, { host: ["TF_CLOUD_HOSTNAME"], organization: ["TF_CLOUD_ORGANIZATION"] });
  const block = settings.nested("workspaces");
  block.exclusive("name", "tags");
  const grouping = { tags: block.strings("tags"), project: block.string("project", "TF_CLOUD_PROJECT") };
  if (grouping.tags.length > 0) return manyWorkspaces(api, "", grouping, context);
  const name = block.string("name", "TF_WORKSPACE") ?? settings.invalid("workspaces", "needs a name or tags");
  return oneWorkspace(api, name, name, grouping, context);
}

function openRemote(settings: Settings, context: BackendContext): Backend {
  const api = new Api(settings, context, { host: [], organization: [] });
  const block = settings.nested("workspaces");
  const [name, prefix] = [block.string("name"), block.string("prefix")];
  if (name && !prefix) return oneWorkspace(api, name, DEFAULT_WORKSPACE, UNGROUPED, context);
  if (prefix && !name) return manyWorkspaces(api, prefix, UNGROUPED, context);
  return settings.invalid("workspaces", "needs either a name or a prefix");
}

function schemaWith(names: Readonly<Record<string, Type>>): BlockSchema {
  const workspaces = { nesting: "single", block: settingsSchema(names), minItems: 0, maxItems: 0 } as const;
  return settingsSchema({ hostname: STRING, organization: STRING, token: STRING, workspaces });
}

export const cloud = { schema: schemaWith({ name: STRING, project: STRING, tags: setType(STRING) }), open: openCloud };
export const remote = { schema: schemaWith({ name: STRING, prefix: STRING }), open: openRemote };

import { BOOL, STRING } from "../../values/types.js";
import { DEFAULT_WORKSPACE, type Backend, type BackendContext } from "../backend.js";
import { Calls, LIST, workspaceList } from "../remote.js";
import { settingsSchema, type Settings } from "../settings.js";
import { ConsulClient, keyPath } from "./client.js";
import { ConsulStore } from "./store.js";

export function open(settings: Settings, context: BackendContext): Backend {
  const path = settings.required("path");
  if (/^\/|(^|\/)\.\.?(\/|$)/.test(path))
    settings.invalid("path", 'must not start with "/", or have "." or ".." as a part');
  const calls = new Calls();
  const client = new ConsulClient(settings, context, calls);
  const options = { gzip: settings.boolean("gzip") ?? false, lock: settings.boolean("lock") ?? true };
  const prefix = `${path}-env:`;
  const stores: ConsulStore[] = [];

  function storeOf(workspace: string): ConsulStore {
    const store = new ConsulStore(client, calls, workspace === DEFAULT_WORKSPACE ? path : prefix + workspace, options);
    stores.push(store);
    return store;
  }

  return {
    workspaces: () =>
      calls.run(LIST, client.locate(prefix), async () => {
        const keys = await client.send("GET", keyPath(prefix), { keys: "", separator: "/" });
        return workspaceList(Array.isArray(keys) ? keys.map((key) => String(key).slice(prefix.length)) : []);
      }),
    store: (workspace) => Promise.resolve(storeOf(workspace)),
    deleteWorkspace: (workspace) => storeOf(workspace).delete(),
    close() {
      for (const { sessionLock } of stores) sessionLock.stopRenewing();
      return Promise.resolve();
    },
  };
}

export const schema = settingsSchema({
  path: STRING,
  address: STRING,
  scheme: STRING,
  datacenter: STRING,
  access_token: STRING,
  http_auth: STRING,
  gzip: BOOL,
  lock: BOOL,
  ca_file: STRING,
  cert_file: STRING,
  key_file: STRING,
});

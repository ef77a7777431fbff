import { BOOL, STRING } from "../../values/types.js";
import type { Backend, BackendContext } from "../backend.js";
import { Calls, DELETE, LIST, workspaceList } from "../remote.js";
import { settingsSchema, type Settings } from "../settings.js";
import { connectionOf } from "./connection.js";
import { Database } from "./database.js";
import { RowStore } from "./store.js";

export function open(settings: Settings, context: BackendContext): Backend {
  const config = connectionOf(settings, context);
  const calls = new Calls();
  if (typeof config.password === "string") calls.secret(config.password);
  const database = new Database(config, settings, calls);
  const names = (summary: string, query: string, ...values: string[]): Promise<string[]> =>
    calls.run(summary, database.location, async () => {
      const { rows } = await (await database.connect()).query<{ name: string }>(query, values);
      return rows.map(({ name }) => name);
    });
  return {
    workspaces: async () => workspaceList(await names(LIST, `SELECT name FROM ${database.table}`)),
    store: (workspace) => Promise.resolve(new RowStore(database, workspace)),
    deleteWorkspace: async (name) => void (await names(DELETE, `DELETE FROM ${database.table} WHERE name = $1`, name)),
    close: () => database.close(),
  };
}

export const schema = settingsSchema({
  conn_str: STRING,
  schema_name: STRING,
  table_name: STRING,
  index_name: STRING,
  skip_schema_creation: BOOL,
  skip_table_creation: BOOL,
  skip_index_creation: BOOL,
});

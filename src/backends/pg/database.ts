import type { Client, ClientConfig } from "pg";
import { unless, type Calls } from "../remote.js";
import type { Settings } from "../settings.js";

const SEQUENCE = "public.global_states_id_seq";
/** What the loser is told when two first runs create the same thing at once. */
const DUPLICATE_CODES = ["23505", "42P06", "42P07", "42710"];

const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const isDuplicate = (error: unknown): boolean =>
  error instanceof Error && "code" in error && DUPLICATE_CODES.includes(String(error.code));

/** The table of states, and the connections to it. */
export class Database {
  readonly location: string;
  /** Quoted, with its schema. */
  readonly table: string;
  /** The advisory lock that stands for every row that does not exist yet: the negated FNV-1 hash of the table's name. */
  readonly creationLock: string;
  private readonly schemaName: string;
  private readonly clients = new Set<Client>();

  constructor(
    private readonly config: ClientConfig,
    private readonly settings: Settings,
    readonly calls: Calls,
  ) {
    this.schemaName = settings.string("schema_name", "PG_SCHEMA_NAME") ?? "terraform_remote_state";
    const tableName = settings.string("table_name", "PG_TABLE_NAME") ?? "states";
    this.table = `${quote(this.schemaName)}.${quote(tableName)}`;
    this.location = `postgres://${config.host}:${config.port}/${config.database}/${this.schemaName}.${tableName}`;
    const name = Buffer.from(`${this.schemaName}\0${tableName}`);
    this.creationLock = String(-(name.reduce((hash, byte) => Math.imul(hash, 0x01000193) ^ byte, 0x811c9dc5) >>> 0));
  }

  isOpen(client: Client | undefined): client is Client {
    return client !== undefined && this.clients.has(client);
  }

  async connect(): Promise<Client> {
    const client = new (await import("pg")).default.Client(this.config);
    // A query that is under way reports the same error.
    client.on("error", () => void this.disconnect(client)).on("end", () => this.clients.delete(client));
    this.clients.add(client);
    try {
      await client.connect();
      await this.createMissing(client);
      return client;
    } catch (error) {
      await this.disconnect(client);
      throw error;
    }
  }

  async disconnect(client: Client): Promise<void> {
    if (this.clients.delete(client)) await client.end();
  }

  async close(): Promise<void> {
    await Promise.all([...this.clients].map((client) => this.disconnect(client)));
  }

  /** Looks first, since even `IF NOT EXISTS` needs the right to create. */
  private async createMissing(client: Client): Promise<void> {
    const schema = quote(this.schemaName);
    const index = quote(this.settings.string("index_name", "PG_INDEX_NAME") ?? "states_by_name");
    const { rows } = await client.query<Record<string, string | null>>(
      'SELECT to_regnamespace($1) AS "schema", to_regclass($2) AS "table", to_regclass($3) AS "index"',
      [schema, this.table, `${schema}.${index}`],
    );
    const columns = `id bigint NOT NULL DEFAULT nextval('${SEQUENCE}') PRIMARY KEY, name text UNIQUE, data text`;
    const statements = {
      schema: [`CREATE SCHEMA IF NOT EXISTS ${schema}`],
      table: [
        `CREATE SEQUENCE IF NOT EXISTS ${SEQUENCE} AS bigint`,
        `CREATE TABLE IF NOT EXISTS ${this.table} (${columns})`,
      ],
      index: [`CREATE UNIQUE INDEX IF NOT EXISTS ${index} ON ${this.table} (name)`],
    };
    for (const [part, steps] of Object.entries(statements)) {
      const skip = `skip_${part}_creation`;
      if (rows[0]?.[part] || this.settings.boolean(skip, `PG_${skip.toUpperCase()}`)) continue;
      for (const step of steps) await unless(isDuplicate, client.query(step));
    }
  }
}

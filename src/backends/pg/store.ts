import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";
import { fail } from "../../base/diagnostic.js";
import type { ForeignLock, LockAttempt, StateStore } from "../backend.js";
import { LOCK, READ, unless, UNLOCK, WRITE } from "../remote.js";
import type { Database } from "./database.js";

/** A run in any workspace holds the creation lock for a moment. */
const CREATION_WAITS_MS = [20, 50, 100, 200];

async function tryLock(client: Client, key: string): Promise<boolean> {
  const { rows } = await client.query<{ taken: boolean }>("SELECT pg_try_advisory_lock($1) AS taken", [key]);
  return rows[0]?.taken === true;
}

/** A row, locked by an advisory lock on its id. Writes use the connection that has the lock, so they end with it. */
export class RowStore implements StateStore {
  readonly location: string;
  private client: Client | undefined;
  private held: string | undefined;

  constructor(
    private readonly database: Database,
    private readonly name: string,
  ) {
    this.location = `${database.location}/${name}`;
  }

  read(): Promise<Buffer | undefined> {
    return this.call(READ, async (client) => {
      const query = `SELECT data FROM ${this.database.table} WHERE name = $1`;
      const data = (await client.query<{ data: string | null }>(query, [this.name])).rows[0]?.data;
      return data ? Buffer.from(data) : undefined;
    });
  }

  write(content: Buffer): Promise<void> {
    const { table, creationLock } = this.database;
    return this.call(WRITE, async (client) => {
      const query = `INSERT INTO ${table} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = EXCLUDED.data`;
      await client.query(query, [this.name, content.toString()]);
      if (this.held !== creationLock) return;
      // The creation lock keeps out the other workspaces too, so it gives way to the new row's.
      const id = await this.rowId(client);
      if (!id || !(await tryLock(client, id))) return;
      this.held = id;
      await client.query("SELECT pg_advisory_unlock($1)", [creationLock]);
    });
  }

  lock(): Promise<LockAttempt> {
    const { creationLock } = this.database;
    // A lock that was lost went with its connection, so there may be a new one.
    this.held = undefined;
    return this.call(LOCK, async (client) => {
      for (let tries = 0; !(await tryLock(client, creationLock)); tries++) {
        const waitMs = CREATION_WAITS_MS[tries];
        if (waitMs === undefined) return { kind: "held" };
        await sleep(waitMs);
      }
      const id = await this.rowId(client);
      if (id) {
        const taken = await tryLock(client, id);
        await client.query("SELECT pg_advisory_unlock($1)", [creationLock]);
        if (!taken) return { kind: "held" };
      }
      this.held = id ?? creationLock;
      return { kind: "locked" };
    });
  }

  async holdsLock(): Promise<boolean> {
    if (!this.held || !this.database.isOpen(this.client)) return false;
    const query = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND pid = pg_backend_pid()";
    const asked = this.call(LOCK, (client) => client.query(query));
    return Boolean((await unless(() => !this.database.isOpen(this.client), asked))?.rowCount);
  }

  async unlock(): Promise<void> {
    const { held } = this;
    if (held && this.database.isOpen(this.client)) {
      await this.call(UNLOCK, (client) => client.query("SELECT pg_advisory_unlock($1)", [held]));
    }
    this.held = undefined;
  }

  forceUnlock(): Promise<void> {
    return fail(
      "state-unlock-failed",
      UNLOCK,
      "A lock of the pg backend ends with the connection that holds it, and cannot be forced.",
    );
  }

  /** The table has no time of its own. The server knows one only if `track_commit_timestamp` was on. */
  writtenAt(): Promise<Date | undefined> {
    return this.call(READ, async (client) => {
      const time = "CASE WHEN current_setting('track_commit_timestamp')::bool THEN pg_xact_commit_timestamp(xmin) END";
      const query = `SELECT ${time} AS time FROM ${this.database.table} WHERE name = $1`;
      return (await client.query<{ time: Date | null }>(query, [this.name])).rows[0]?.time ?? undefined;
    });
  }

  currentLock(): Promise<ForeignLock | undefined> {
    return this.call(READ, async (client) => {
      const query = `SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database AND datname = current_database()
        WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1`;
      const id = await this.rowId(client);
      return id && (await client.query(query, [id])).rowCount ? { kind: "held" } : undefined;
    });
  }

  async close(): Promise<void> {
    if (this.client) await this.database.disconnect(this.client);
  }

  private async rowId(client: Client): Promise<string | undefined> {
    const query = `SELECT id::text AS id FROM ${this.database.table} WHERE name = $1`;
    return (await client.query<{ id: string }>(query, [this.name])).rows[0]?.id;
  }

  private call<T>(summary: string, work: (client: Client) => Promise<T>): Promise<T> {
    const { database } = this;
    return database.calls.run(summary, this.location, async (signal) => {
      if (!database.isOpen(this.client)) {
        if (this.held) throw new Error("the connection that held the lock has ended");
        this.client = await database.connect();
      }
      const { client } = this;
      signal.addEventListener("abort", () => void database.disconnect(client));
      return work(client);
    });
  }
}

import { textField } from "../../config/json.js";
import type { ForeignLock, LockAttempt, LockInfo } from "../backend.js";
import { parseLockInfo } from "../lock.js";
import { lockRecord } from "../remote.js";
import { asJson, keyPath, type ConsulClient } from "./client.js";

/** Consul's own clients refuse to treat a key as a lock unless it has these flags. */
const LOCK_FLAGS = String(0x2ddccbc058a50c18n);
const RENEW_EVERY_MS = 5000;
/** Every write checks the session, so a lost lock needs no delay before it is taken again. */
const SESSION = { Name: "rewild state lock", TTL: "30s", LockDelay: "1ms" };

/** A key that a session holds for as long as it is renewed. The session's id is the lock's. */
export class SessionLock {
  readonly key: string;
  session: string | undefined;
  private renewal: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: ConsulClient,
    private readonly path: string,
  ) {
    this.key = `${path}/.lock`;
  }

  private get infoKey(): string {
    return `${this.path}/.lockinfo`;
  }

  async take(info: LockInfo): Promise<LockAttempt> {
    const { client } = this;
    this.stopRenewing();
    const id = textField(await client.send("PUT", "session/create", {}, asJson(SESSION)), "ID");
    if (!id) throw new Error("Consul gave no session");
    try {
      if ((await client.send("PUT", keyPath(this.key), { acquire: id, flags: LOCK_FLAGS })) !== true) {
        return (await this.current()) ?? { kind: "held" };
      }
      await client.send("PUT", keyPath(this.infoKey), {}, Buffer.from(lockRecord({ ...info, ID: id }, this.path)));
      this.session = id;
    } finally {
      if (this.session !== id) await Promise.allSettled([client.send("PUT", `session/destroy/${id}`)]);
    }
    // A renewal that keeps failing shows as a lost lock at the next write.
    const renew = (): void => void Promise.allSettled([client.send("PUT", `session/renew/${id}`)]);
    this.renewal = setInterval(renew, RENEW_EVERY_MS).unref();
    return { kind: "locked", id };
  }

  async current(): Promise<ForeignLock | undefined> {
    const [record, holder] = await Promise.all([this.client.get(this.infoKey), this.holder()]);
    const described = parseLockInfo(record?.value.toString() ?? "");
    return holder === undefined
      ? undefined
      : { kind: "held", holder: described?.ID === holder ? described : undefined };
  }

  async holder(): Promise<string | undefined> {
    return (await this.client.get(this.key))?.session;
  }

  async release(session: string): Promise<void> {
    this.stopRenewing();
    await this.client.transact([
      { Verb: "check-session", Key: this.key, Session: session },
      { Verb: "delete", Key: this.infoKey },
      { Verb: "delete", Key: this.key },
    ]);
    await this.client.send("PUT", `session/destroy/${encodeURIComponent(session)}`);
    this.session = undefined;
  }

  stopRenewing(): void {
    clearInterval(this.renewal);
  }
}

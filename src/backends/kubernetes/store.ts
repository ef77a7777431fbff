import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { ConfigurationOptions, CoordinationV1Api, CoreV1Api, V1Lease, V1Secret } from "@kubernetes/client-node";
import { fail } from "../../base/diagnostic.js";
import { fieldOf, parseJson, textField } from "../../config/json.js";
import type { ForeignLock, LockAttempt, LockInfo, StateStore } from "../backend.js";
import { parseLockInfo } from "../lock.js";
import { DELETE, LOCK, lockRecord, READ, refuseUnlock, unless, UNLOCK, WRITE } from "../remote.js";

const LOCK_ANNOTATION = "app.terraform.io/lock-info";
const SECRET_LIMIT_BYTES = 2 ** 20;

export type Namespace = Readonly<{
  namespace: string;
  core: CoreV1Api;
  leases: CoordinationV1Api;
  call<T>(summary: string, location: string, work: (options: ConfigurationOptions) => Promise<T>): Promise<T>;
}>;

/** The `Status` object that the server refused with. */
export function statusOf(error: unknown): unknown {
  const body = fieldOf(error, "body");
  return typeof body === "string" ? parseJson(body) : body;
}

const refusedAs =
  (...reasons: string[]) =>
  (error: unknown): boolean =>
    reasons.includes(textField(statusOf(error), "reason") ?? "");

const isMissing = refusedAs("NotFound");

function lockOf(lease: V1Lease | undefined): ForeignLock {
  return { kind: "held", holder: parseLockInfo(lease?.metadata?.annotations?.[LOCK_ANNOTATION] ?? "") };
}

/** A secret holds the state, and a lease beside it is the lock. */
export class SecretStore implements StateStore {
  private held: string | undefined;
  private readonly secretId: Readonly<{ namespace: string; name: string }>;
  private readonly leaseId: Readonly<{ namespace: string; name: string }>;

  constructor(
    readonly location: string,
    private readonly api: Namespace,
    name: string,
    private readonly labels: Record<string, string>,
  ) {
    this.secretId = { namespace: api.namespace, name };
    this.leaseId = { namespace: api.namespace, name: `lock-${name}` };
  }

  read(): Promise<Buffer | undefined> {
    const { core, namespace } = this.api;
    return this.api.call(READ, this.location, async (options) => {
      const secret = await this.secret(options);
      // A missing namespace gives the same answer. An account that may not look at it has its role inside it.
      if (!secret) await unless(refusedAs("Forbidden"), core.readNamespace({ name: namespace }, options));
      const packed = secret?.data?.tfstate;
      return packed ? promisify(gunzip)(Buffer.from(packed, "base64")) : undefined;
    });
  }

  write(content: Buffer): Promise<void> {
    const { core, namespace } = this.api;
    return this.api.call(WRITE, this.location, async (options) => {
      const packed = await promisify(gzip)(content);
      if (packed.length > SECRET_LIMIT_BYTES) {
        fail(
          "backend-failed",
          WRITE,
          `The state is ${packed.length} bytes compressed, and a secret holds at most ${SECRET_LIMIT_BYTES}.`,
        );
      }
      const secret = await this.secret(options);
      const data = { ...secret?.data, tfstate: packed.toString("base64") };
      const metadata = { name: this.secretId.name, labels: this.labels, annotations: { encoding: "gzip" } };
      if (secret) await core.replaceNamespacedSecret({ ...this.secretId, body: { ...secret, data } }, options);
      else await core.createNamespacedSecret({ namespace, body: { metadata, data } }, options);
    });
  }

  lock(info: LockInfo): Promise<LockAttempt> {
    const { leases, namespace } = this.api;
    return this.api.call(LOCK, this.location, async (options) => {
      let lease = await this.lease(options);
      if (!lease?.spec?.holderIdentity) {
        const annotations = { ...lease?.metadata?.annotations, [LOCK_ANNOTATION]: lockRecord(info, this.location) };
        const metadata = { name: this.leaseId.name, labels: this.labels, ...lease?.metadata, annotations };
        const body = { metadata, spec: { holderIdentity: info.ID } };
        const taken = lease
          ? leases.replaceNamespacedLease({ ...this.leaseId, body }, options)
          : leases.createNamespacedLease({ namespace, body }, options);
        lease = (await unless(refusedAs("Conflict", "AlreadyExists"), taken)) ?? (await this.lease(options));
      }
      if (lease?.spec?.holderIdentity !== info.ID) return lockOf(lease);
      this.held = info.ID;
      return { kind: "locked" };
    });
  }

  async holdsLock(): Promise<boolean> {
    const lease = await this.api.call(LOCK, this.location, (options) => this.lease(options));
    return this.held !== undefined && lease?.spec?.holderIdentity === this.held;
  }

  async unlock(): Promise<void> {
    if (this.held) await this.forceUnlock(this.held);
    this.held = undefined;
  }

  forceUnlock(id: string): Promise<void> {
    return this.api.call(UNLOCK, this.location, async (options) => {
      const lease = await this.lease(options);
      if (lease?.spec?.holderIdentity !== id) refuseUnlock(this.location, id, lease?.spec?.holderIdentity);
      const others = Object.entries(lease.metadata?.annotations ?? {}).filter(([name]) => name !== LOCK_ANNOTATION);
      const body = { metadata: { ...lease.metadata, annotations: Object.fromEntries(others) }, spec: {} };
      await this.api.leases.replaceNamespacedLease({ ...this.leaseId, body }, options);
    });
  }

  /** The server notes when each client last changed a field. The time of creation would make a busy state look old. */
  async writtenAt(): Promise<Date | undefined> {
    const secret = await this.api.call(READ, this.location, (options) => this.secret(options));
    const times = (secret?.metadata?.managedFields ?? []).flatMap(({ time }) => time?.getTime() ?? []);
    return times.length > 0 ? new Date(Math.max(...times)) : undefined;
  }

  async currentLock(): Promise<ForeignLock | undefined> {
    const lease = await this.api.call(READ, this.location, (options) => this.lease(options));
    return lease?.spec?.holderIdentity ? lockOf(lease) : undefined;
  }

  delete(): Promise<void> {
    const { core, leases } = this.api;
    return this.api.call(DELETE, this.location, async (options) => {
      for (const found of await Promise.all([this.secret(options), this.lease(options)])) {
        if (!found || found.metadata?.labels?.tfstate === "true") continue;
        const detail = `${found.metadata?.name} does not have the label tfstate=true, so it is not this backend's.`;
        fail("backend-failed", DELETE, `${detail} Nothing was deleted.`);
      }
      await unless(isMissing, core.deleteNamespacedSecret(this.secretId, options));
      await unless(isMissing, leases.deleteNamespacedLease(this.leaseId, options));
    });
  }

  private secret(options: ConfigurationOptions): Promise<V1Secret | undefined> {
    return unless(isMissing, this.api.core.readNamespacedSecret(this.secretId, options));
  }

  private lease(options: ConfigurationOptions): Promise<V1Lease | undefined> {
    return unless(isMissing, this.api.leases.readNamespacedLease(this.leaseId, options));
  }
}

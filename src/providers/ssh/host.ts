import { setTimeout as sleep } from "node:timers/promises";
import type { Client, ClientChannel, ExecOptions } from "ssh2";
import { messageOf } from "../../base/diagnostic.js";
import { connectTo, reasonOf, type Route } from "./connect.js";

const TRY_LIMIT_MS = 30_000;
const [LEAST_WAIT_MS, MOST_WAIT_MS] = [1000, 20_000];

/** `ended` gives the exit status, the name of a signal, or nothing if the connection broke. */
export type RemoteCommand = Readonly<{ channel: ClientChannel; ended: Promise<number | string | undefined> }>;

type HostOptions = Readonly<{ timeoutMs: number; signal?: AbortSignal; onRetry: (reason: string) => void }>;

/** A host to run commands on. It connects when it is first needed, and again if the host has hung up since. */
export class RemoteHost {
  private client: Client | undefined;
  private closer = new AbortController();
  /** Settles when the present connection ends, which the library does not always tell behind a bastion. */
  private lost: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly route: Route,
    private readonly options: HostOptions,
  ) {
    options.signal?.addEventListener("abort", this.disconnect);
  }

  get isConnected(): boolean {
    return this.client !== undefined;
  }

  private readonly disconnect = (): void => {
    this.client = undefined;
    this.closer.abort();
  };

  close(): void {
    this.options.signal?.removeEventListener("abort", this.disconnect);
    this.client?.end();
    this.disconnect();
  }

  private async tryOnce(): Promise<Client> {
    this.disconnect();
    const closer = (this.closer = new AbortController());
    const timer = setTimeout(() => closer.abort(), TRY_LIMIT_MS);
    this.lost = new Promise((resolve) => closer.signal.addEventListener("abort", resolve));
    const givenUp = this.lost.then(() => Promise.reject(new Error("it did not answer")));
    const client = await Promise.race([givenUp, connectTo(this.route, closer.signal)]).finally(() =>
      clearTimeout(timer),
    );
    return client.on("close", () => client === this.client && this.disconnect());
  }

  /** A new machine refuses connections, and then keys, until it has started. So every failure is tried again. */
  async connect(): Promise<Client> {
    const { timeoutMs, signal, onRetry } = this.options;
    const deadline = performance.now() + timeoutMs;
    for (let waitMs = LEAST_WAIT_MS; !this.client; waitMs = Math.min(waitMs * 2, MOST_WAIT_MS)) {
      signal?.throwIfAborted();
      try {
        this.client = await this.tryOnce();
      } catch (error) {
        const leftMs = deadline - performance.now();
        if (leftMs <= 0)
          throw new Error(
            `The host could not be reached before its timeout of ${timeoutMs / 1000}s: ${reasonOf(error)}.`,
            {
              cause: error,
            },
          );
        signal?.throwIfAborted();
        onRetry(reasonOf(error));
        await sleep(Math.min(waitMs, leftMs), undefined, { signal });
      }
    }
    return this.client;
  }

  private async request(command: string, options: ExecOptions): Promise<RemoteCommand> {
    const client = await this.connect();
    const { lost } = this;
    return new Promise((resolve, reject) => {
      void lost.then(() => reject(new Error("The connection was lost.")));
      client.exec(command, options, (error, channel) => {
        if (error) return reject(error);
        let status: number | string | undefined;
        channel
          .on("error", () => undefined)
          .on("exit", (code: number | null, name?: string) => (status = code ?? name));
        const closed = new Promise<typeof status>((done) => channel.on("close", () => done(status)));
        resolve({ channel, ended: Promise.race([closed, lost.then(() => status)]) });
      });
    });
  }

  /** The command may use the agent too, where the host allows that. */
  async start(command: string, options: ExecOptions = {}): Promise<RemoteCommand> {
    const withAgent: ExecOptions & Readonly<{ agentForward: boolean }> = { ...options, agentForward: true };
    return this.request(command, withAgent).catch((error: unknown) => {
      if (!messageOf(error).includes("agent forwarding")) throw error;
      return this.request(command, options);
    });
  }
}

import type { ProviderSource } from "../../addresses/provider.js";
import { DiagnosticError } from "../../base/diagnostic.js";
import type { Value } from "../../values/value.js";
import { Forwarding } from "../forwarding.js";
import type {
  AppliedObject,
  ApplyRequest,
  EphemeralLease,
  OpenedEphemeral,
  Provider,
  ProviderSchema,
  Reply,
} from "../provider.js";
import { hasFailed } from "../reply.js";
import { within } from "../within.js";
import type { PluginProvider } from "./plugin-provider.js";
import { residentKib } from "./process/memory.js";

/** A process is replaced after `minCalls` once it holds too much memory, and after `maxCalls` in any case. */
export type RecyclingLimits = Readonly<{ minCalls: number; maxCalls: number }>;

const DEFAULT_LIMITS: RecyclingLimits = { minCalls: 6000, maxCalls: 20_000 };
const CALLS_BETWEEN_LOOKS = 250;
const SMALL_ENOUGH_KIB = 256 * 1024;
const ALLOWED_GROWTH = 4;
const HANDOVER_LIMIT_MS = 1000;

/** Providers keep some memory for every call until they end, so this one moves to a fresh process now and then. */
export class RecyclingProvider extends Forwarding implements Provider {
  readonly source: ProviderSource;
  readonly schema: ProviderSchema;

  /** The current process, one that is being readied, and those whose calls have yet to drain. */
  private readonly processes = new Set<PluginProvider>();
  private readonly memoryAtStartKib: Promise<number>;
  private check: (fresh: Provider) => Promise<boolean> = () => Promise.resolve(true);
  private settings: Value | undefined;
  private nextLook: number;
  private openEphemerals = 0;
  private readonly changes = new Set<Promise<unknown>>();
  /** New changes wait for this while those of the old process finish. */
  private handover: Promise<unknown> | undefined;

  constructor(
    private current: PluginProvider,
    private readonly startFresh: () => Promise<PluginProvider>,
    private readonly limits: RecyclingLimits = DEFAULT_LIMITS,
  ) {
    super();
    this.source = current.source;
    this.schema = current.schema;
    this.processes.add(current);
    this.memoryAtStartKib = residentKib(current.plugin.pid);
    this.nextLook = limits.minCalls;
  }

  get usable(): boolean {
    return this.current.usable;
  }

  validateSettings(settings: Value): Promise<Reply> {
    return this.use().validateSettings(settings);
  }

  configure(settings: Value): Promise<Reply> {
    this.settings = settings;
    return this.current.configure(settings);
  }

  apply(request: ApplyRequest): Promise<Reply<AppliedObject>> {
    if (this.handover) return this.handover.then(() => this.apply(request));
    const reply = this.use().apply(request);
    this.changes.add(reply);
    void reply.then(() => this.changes.delete(reply));
    return reply;
  }

  async openEphemeral(type: string, config: Value): Promise<Reply<OpenedEphemeral>> {
    this.openEphemerals++;
    const reply = await this.current.openEphemeral(type, config);
    if (hasFailed(reply)) this.openEphemerals--;
    return reply;
  }

  renewEphemeral(type: string, lease: EphemeralLease): Promise<Reply<EphemeralLease>> {
    return this.current.renewEphemeral(type, lease);
  }

  closeEphemeral(type: string, lease: EphemeralLease): Promise<Reply> {
    return this.current.closeEphemeral(type, lease).finally(() => this.openEphemerals--);
  }

  onRestart(check: (fresh: Provider) => Promise<boolean>): void {
    this.check = check;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.processes].map((each) => each.stop()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.processes].map((each) => each.close()));
  }

  protected forward<T>(call: (provider: Provider) => Promise<T>): Promise<T> {
    return call(this.use());
  }

  private get mayMove(): boolean {
    return this.usable && this.openEphemerals === 0;
  }

  private use(): PluginProvider {
    const { current } = this;
    const { callCount } = current.caller;
    if (callCount < this.nextLook || !this.mayMove) return current;
    this.nextLook = Infinity;
    void (callCount >= this.limits.maxCalls ? this.recycle() : this.recycleIfLarge());
    return current;
  }

  private async recycleIfLarge(): Promise<void> {
    const limitKib = Math.max(SMALL_ENOUGH_KIB, ALLOWED_GROWTH * (await this.memoryAtStartKib));
    if ((await residentKib(this.current.plugin.pid)) > limitKib && this.mayMove) await this.recycle();
    else this.nextLook = this.current.caller.callCount + CALLS_BETWEEN_LOOKS;
  }

  private async recycle(): Promise<void> {
    const old = this.current;
    let fresh: PluginProvider | undefined;
    try {
      fresh = await this.startFresh();
      this.processes.add(fresh);
      const configured = this.mayMove && (!this.settings || !hasFailed(await fresh.configure(this.settings)));
      if (configured && (await this.check(fresh))) await this.handOver(fresh);
    } catch (error) {
      // The old process still works.
      if (!(error instanceof DiagnosticError)) throw error;
    }
    const moved = this.current !== old;
    this.nextLook = moved ? this.limits.minCalls : 2 * old.caller.callCount;
    const retired = moved ? old : fresh;
    if (!retired) return;
    await retired.caller.drained();
    await retired.close();
    this.processes.delete(retired);
  }

  /** Providers guard shared parents with locks in their own memory, so two processes never make changes at once. */
  private async handOver(fresh: PluginProvider): Promise<void> {
    this.handover = within(HANDOVER_LIMIT_MS, Promise.all(this.changes)).then((finished) => {
      if (finished && this.mayMove && fresh.usable) this.current = fresh;
      this.handover = undefined;
    });
    await this.handover;
  }
}

// Lets runs in one directory use one process for each provider and set of settings.
import { BUILT_IN_PROVIDER, type ProviderSource } from "../addresses/provider.js";
import type { Clock } from "../base/clock.js";
import { ignoreErrors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { identical } from "../values/equality.js";
import type { Value } from "../values/value.js";
import { Forwarding } from "./forwarding.js";
import type { Provider, ProviderCatalog, ProviderSchema, Reply, StartOptions } from "./provider.js";
import { hasFailed } from "./reply.js";

/** A process signs in when it is configured, so an old one is not given to a run that has yet to start. */
const OPEN_TO_NEW_RUNS_MS = 5 * 60_000;
/** The large providers take half a gigabyte each. */
const MOST_IDLE = 4;

type Check = (fresh: Provider) => Promise<boolean>;

/** One process, and the runs that use it. It has no settings if it serves only functions. */
class SharedProcess {
  readonly users = new Set<SharedProvider>();
  started: Provider | undefined;
  /** Nobody new is given it. */
  retired = false;
  readonly ready: Promise<Provider>;
  #configured: Promise<Reply> | undefined;
  #stops: (() => void)[] = [];

  constructor(
    readonly kind: string,
    readonly settings: Value | undefined,
    readonly since: number,
    starting: Promise<Provider>,
  ) {
    this.ready = starting.then((provider) => {
      provider.onRestart(async (fresh) =>
        (await Promise.all([...this.users].map((user) => user.check(fresh)))).every(Boolean),
      );
      return (this.started = provider);
    });
    this.ready.catch(() => (this.retired = true));
  }

  /** Once for all its users, and again only after a failure. */
  configure(settings: Value): Promise<Reply> {
    return (this.#configured ??= this.ready.then(async (provider) => {
      const reply = await provider.configure(settings);
      if (hasFailed(reply)) this.#configured = undefined;
      return reply;
    }));
  }

  /** A stop ends every call of the process, so it waits until the runs that did not ask for it have none in flight. */
  async stop(): Promise<void> {
    this.retired = true;
    await new Promise<void>((resolve) => {
      this.#stops.push(resolve);
      this.stopIfQuiet();
    });
  }

  stopIfQuiet(): void {
    if (this.#stops.length === 0 || [...this.users].some((user) => user.isBusy)) return;
    const stops = this.#stops.splice(0);
    void Promise.resolve(this.started?.stop()).finally(() => stops.forEach((done) => done()));
  }

  async close(): Promise<void> {
    this.retired = true;
    await (await this.ready.catch(ignoreErrors))?.close();
  }
}

/** What one run sees of a shared process. It joins one when its settings are known. */
class SharedProvider extends Forwarding implements Provider {
  check: Check = () => Promise.resolve(true);
  #process: SharedProcess | undefined;
  #calls = 0;
  #ended = false;

  constructor(
    readonly source: ProviderSource,
    readonly schema: ProviderSchema,
    private readonly join: (user: SharedProvider, settings?: Value) => SharedProcess,
    private readonly leave: (user: SharedProvider, process: SharedProcess) => Promise<void>,
  ) {
    super();
  }

  get usable(): boolean {
    return !this.#ended && this.#process?.started?.usable !== false;
  }

  get isBusy(): boolean {
    return !this.#ended && this.#calls > 0;
  }

  validateSettings(settings: Value): Promise<Reply> {
    return this.forward((provider) => provider.validateSettings(settings), settings);
  }

  configure(settings: Value): Promise<Reply> {
    return this.forward((_provider, process) => process.configure(settings), settings);
  }

  apply: Provider["apply"] = (...given) => this.forward((provider) => provider.apply(...given));
  openEphemeral: Provider["openEphemeral"] = (...given) => this.forward((one) => one.openEphemeral(...given));
  renewEphemeral: Provider["renewEphemeral"] = (...given) => this.forward((one) => one.renewEphemeral(...given));
  closeEphemeral: Provider["closeEphemeral"] = (...given) => this.forward((one) => one.closeEphemeral(...given));

  onRestart(check: Check): void {
    this.check = check;
  }

  async stop(): Promise<void> {
    this.#ended = true;
    if (this.#calls > 0) await this.#process?.stop();
  }

  async close(): Promise<void> {
    this.#ended = true;
    if (this.#process) await this.leave(this, this.#process);
  }

  protected async forward<T>(
    call: (provider: Provider, process: SharedProcess) => Promise<T>,
    settings?: Value,
  ): Promise<T> {
    const process = (this.#process ??= this.join(this, settings));
    this.#calls++;
    try {
      return await call(process.started ?? (await process.ready), process);
    } finally {
      this.#calls--;
      process.stopIfQuiet();
    }
  }
}

/** The provider processes of many runs. Each run still checks its own state against the sign-in. */
export class SharedProviders {
  /** By directory, which decides what is installed and where a provider runs. */
  readonly #catalogs = new Map<string, ProviderCatalog>();
  readonly #processes = new Set<SharedProcess>();

  constructor(private readonly clock: Clock) {}

  /** A catalog for one run. `own` serves the built-in provider, which reads remote states with that run's keys. */
  catalogFor(dir: string, own: ProviderCatalog, open: () => ProviderCatalog): ProviderCatalog {
    const common = getOrCreate(this.#catalogs, dir, open);
    const users: SharedProvider[] = [];
    // A run that asks twice wants a fresh process, as when its credentials have expired.
    const had = new Set<SharedProcess>();
    const start = async (source: ProviderSource, options: StartOptions = {}): Promise<Provider> => {
      if (source === BUILT_IN_PROVIDER) return own.start(source, options);
      const kind = JSON.stringify([dir, common.canonical(source), options]);
      const join = (user: SharedProvider, settings?: Value): SharedProcess => {
        const process =
          [...this.#processes].find((one) => !had.has(one) && this.#fits(one, kind, settings)) ??
          new SharedProcess(kind, settings, this.clock.now(), common.start(source, options));
        this.#processes.add(process);
        had.add(process);
        process.users.add(user);
        return process;
      };
      const user = new SharedProvider(common.canonical(source), await common.schema(source), join, this.#leave);
      users.push(user);
      return user;
    };
    return {
      canonical: (source) => common.canonical(source),
      isInstalled: (source) => common.isInstalled(source),
      version: (source) => common.version(source),
      schema: (source) => common.schema(source),
      variableNames: (source) => common.variableNames(source),
      // Whether a process is needed is not known until the settings are.
      warm: () => undefined,
      start,
      close: async () => void (await Promise.all([own.close(), ...users.map((user) => user.close())])),
    };
  }

  /** Ends every process. Runs that come later start their own. */
  async close(): Promise<void> {
    const catalogs = [...this.#catalogs.values()];
    this.#catalogs.clear();
    this.#processes.clear();
    await Promise.all(catalogs.map((catalog) => catalog.close()));
  }

  #isOpen({ retired, started, since }: SharedProcess): boolean {
    return !retired && started?.usable !== false && this.clock.now() - since < OPEN_TO_NEW_RUNS_MS;
  }

  #fits(process: SharedProcess, kind: string, settings: Value | undefined): boolean {
    if (process.kind !== kind || !this.#isOpen(process)) return false;
    return settings && process.settings ? identical(settings, process.settings) : settings === process.settings;
  }

  readonly #leave = async (user: SharedProvider, process: SharedProcess): Promise<void> => {
    process.users.delete(user);
    process.stopIfQuiet();
    const idle = [...this.#processes].filter(({ users }) => users.size === 0);
    const kept = new Set(idle.filter((one) => this.#isOpen(one)).slice(-MOST_IDLE));
    const spare = idle.filter((one) => !kept.has(one));
    for (const one of spare) this.#processes.delete(one);
    await Promise.all(spare.map((one) => one.close()));
  };
}

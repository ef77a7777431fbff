import { once, setMaxListeners } from "node:events";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fail } from "../../base/diagnostic.js";
import type { Environment } from "../../config/files.js";
import type { ProviderLocation } from "../locator.js";
import type { Provider, StartOptions } from "../provider.js";
import type { LogListener } from "./debug-log.js";
import { readCachedSchema, writeCachedSchema } from "./disk-cache.js";
import type { PluginProvider } from "./plugin-provider.js";
import type { Plugin } from "./plugin.js";
import { attach } from "./process/attach.js";
import { launch } from "./process/launch.js";
import { RecyclingProvider, type RecyclingLimits } from "./recycling.js";
import type { PluginSchema } from "./schema.js";
import { variableNames } from "./variable-names.js";

export type PoolOptions = Readonly<{
  dir: string;
  env: Environment;
  /** The user's cache folder. Without one, schemas are fetched on every run. */
  cacheDir: string | undefined;
  recycling?: RecyclingLimits;
  /** Receives what providers log, when `TF_LOG` asks for it. */
  onLog?: LogListener;
}>;

/** A process that nobody has taken yet. `key` stands for its options. */
type Spare = Readonly<{ key: string; plugin: Promise<Plugin>; forSchemaOnly: boolean }>;

/** Loads while the first process starts, and not at all for a stack that needs none. */
const loadCalls = (): Promise<typeof import("./calls/calls.js")> => nextTurn().then(() => import("./calls/calls.js"));

const keyOf = ({ env = {}, watchLog = false, takeLog }: StartOptions): string =>
  JSON.stringify([watchLog, takeLog !== undefined, Object.entries(env).sort()]);

/** The processes and the schema of one provider. */
export class PluginPool {
  private readonly closing = new AbortController();
  private readonly plugins = new Set<Promise<Plugin>>();
  private readonly askedForSchema = new WeakSet<Plugin>();
  private spares: Spare[] = [];
  private verified: Promise<unknown> | undefined;
  private names: Promise<string | undefined> | undefined;
  private loaded: Promise<PluginSchema> | undefined;

  constructor(
    readonly location: ProviderLocation,
    private readonly options: PoolOptions,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  warm(options: StartOptions): void {
    const key = keyOf(options);
    if (this.spares.some((spare) => spare.key === key)) return;
    this.spares.push({ key, plugin: this.open(options), forSchemaOnly: false });
  }

  schema(): Promise<PluginSchema> {
    return this.loadSchema(() => {
      const spare = this.spares[0] ?? { key: keyOf({}), plugin: this.open({}), forSchemaOnly: true };
      this.spares[0] = spare;
      return spare.plugin;
    });
  }

  /** Nothing for an attached provider, or for a binary that may be run and not read. */
  variableNames(): Promise<string | undefined> {
    const { location, options, closing } = this;
    if (location.kind === "attached") return Promise.resolve(undefined);
    return (this.names ??= variableNames(location, options.cacheDir, closing.signal).catch(() => undefined));
  }

  async start(options: StartOptions): Promise<Provider> {
    const first = await this.startProcess(options);
    if (this.location.kind === "attached") return first;
    return new RecyclingProvider(first, () => this.startProcess(options), this.options.recycling);
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.spares = [];
    await Promise.all([...this.plugins].map(closePlugin));
  }

  private async startProcess(options: StartOptions): Promise<PluginProvider> {
    const key = keyOf(options);
    const spare = this.spares.find((each) => each.key === key);
    const unwanted = this.spares.find((each) => each !== spare && each.forSchemaOnly);
    this.spares = this.spares.filter((each) => each !== spare && each !== unwanted);
    const starting = spare?.plugin ?? this.open(options);
    const schema = await this.loadSchema(() => starting);
    if (unwanted) void closePlugin(unwanted.plugin);
    const { PluginProvider, fetchSchema } = await loadCalls();
    const plugin = await starting;
    // A spare may have died while it waited.
    if (spare && plugin.channel.failure) return this.startProcess(options);
    if (!schema.callIsOptional && !this.askedForSchema.has(plugin)) await fetchSchema(this.location.source, plugin);
    return new PluginProvider(this.location.source, schema, plugin);
  }

  private open(options: StartOptions): Promise<Plugin> {
    const plugin = this.connect(options);
    this.plugins.add(plugin);
    // Whoever takes the process hears of its failure.
    plugin.catch(() => this.plugins.delete(plugin));
    return plugin;
  }

  private async connect({ env, watchLog = false, takeLog }: StartOptions): Promise<Plugin> {
    const { location, options } = this;
    const { signal } = this.closing;
    // Hashing a large binary takes seconds, which `close` does not wait for.
    if (location.kind === "executable" && !signal.aborted) {
      await (this.verified ??= Promise.race([location.verify(), once(signal, "abort")]));
    }
    if (signal.aborted)
      fail("provider-not-started", "Cannot start the provider", `The run ended before ${location.source} was started.`);
    if (location.kind === "attached") return attach(location, signal);
    return launch(location, {
      dir: options.dir,
      env: { ...options.env, ...env },
      watchLog,
      takeLog,
      signal,
      onLog: options.onLog,
    });
  }

  private loadSchema(plugin: () => Promise<Plugin>): Promise<PluginSchema> {
    return (this.loaded ??= this.readOrFetchSchema(plugin));
  }

  private async readOrFetchSchema(startPlugin: () => Promise<Plugin>): Promise<PluginSchema> {
    const { location, options } = this;
    const key = location.kind === "executable" ? location.cacheKey : undefined;
    const dir = options.cacheDir && join(options.cacheDir, "schemas");
    const cached = dir && key ? readCachedSchema(dir, key) : undefined;
    if (cached) return (await loadCalls()).decodeSchema(location.source, cached);

    const [plugin, { decodeSchema, fetchSchema }] = await Promise.all([startPlugin(), loadCalls()]);
    this.askedForSchema.add(plugin);
    const raw = await fetchSchema(location.source, plugin);
    const schema = decodeSchema(location.source, raw);
    if (dir && key) writeCachedSchema(dir, key, raw);
    return schema;
  }
}

function closePlugin(plugin: Promise<Plugin>): Promise<void> {
  return plugin.then(
    (started) => started.close(),
    () => {},
  );
}

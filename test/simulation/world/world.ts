// All that the engine takes from outside. Only the configuration and saved plans are real files.
import { hash } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tmpdir } from "node:os";
import { onTestFinished, vi } from "vitest";
import { HOST } from "../../../src/api.js";
import { sleep } from "../../../src/base/clock.js";
import { memoised } from "../../../src/base/maps.js";
import { CLOUD_BY_PROVIDER } from "../../../src/clouds/tables/registry.js";
import type { Host } from "../../../src/run/host.js";
import { decodeState } from "../../../src/state/format.js";
import { State } from "../../../src/state/state.js";
import type { StoredState } from "../../support/memory.js";
import { VirtualClock } from "./clock.js";
import { MemoryCloud, type LiveObject, type Values } from "./cloud.js";
import type { Call, Effect, Fault } from "./faults.js";
import { openCatalog } from "./provider.js";
import type { Service } from "./service.js";
import { bare, kube, sim } from "./services.js";
import { memoryBackend, WatchedDisk } from "./storage.js";

type Files = Readonly<Record<string, string>>;

/** A world and its forks take turns in one directory, since journals record their paths. */
class Directory {
  readonly path = realpathSync(mkdtempSync(join(tmpdir(), "rewild-simulation-")));
  private files: Files = {};

  constructor() {
    onTestFinished(() => {
      vi.useRealTimers();
      rmSync(this.path, { recursive: true, force: true });
    });
  }

  show(files: Files) {
    for (const name of Object.keys(this.files)) if (!(name in files)) rmSync(join(this.path, name));
    for (const [name, text] of Object.entries(files)) {
      if (this.files[name] === text) continue;
      mkdirSync(dirname(join(this.path, name)), { recursive: true });
      writeFileSync(join(this.path, name), text);
    }
    this.files = files;
  }
}

export const decoded = memoised((content: Buffer) => decodeState(content, "state"));

const clockAt = (time: number) => new VirtualClock(time, (now) => vi.setSystemTime(now));

export class World {
  readonly services: readonly Service[];
  /** `Date` follows it from the first run on. */
  clock = clockAt(Date.now());
  cloud = new MemoryCloud();
  disk = new WatchedDisk();
  states = new Map<string, StoredState>();
  files: Files = {};
  /** The engine's environment, which also says where providers are signed in. */
  env: Record<string, string | undefined> = {};
  /** Servers that live, and do not answer. A fork has none. */
  readonly down = new Set<string>();
  /** Every call that reached the cloud, in order. */
  readonly calls: Call[] = [];
  /** Called after each change of the cloud, a journal or a stored state. */
  onChange = () => {};
  private faults: readonly Fault[] = [];
  private tries = new Map<string, number>();
  private running = new AbortController();

  /** `services` join the usual three, or take the place of one with the same name. */
  constructor(
    private readonly added: readonly Service[] = [],
    private readonly directory = new Directory(),
  ) {
    this.services = [sim, kube, bare, ...added];
  }

  get dir() {
    return this.directory.path;
  }

  /** Text is `main.tf`. */
  write(files: string | Files): this {
    this.files = typeof files === "string" ? { "main.tf": files } : files;
    return this;
  }

  /** Takes the place of the earlier faults, and counts tries from the start. */
  inject(...faults: Fault[]): this {
    this.faults = faults;
    this.tries = new Map();
    return this;
  }

  /** Makes an object behind the engine's back. `values` needs a name. */
  addForeign(place: string, type: string, values: Values): LiveObject {
    const uid = this.cloud.newUid(place, values.name);
    const kind = this.services.findLast(({ kinds }) => type in kinds)!.kinds[type]!;
    const named = { id: values.name, uid, ...values };
    const made = kind.create?.(named, { world: this, cloud: this.cloud, place, settings: {} });
    return this.cloud.put({ place, type, values: { ...named, ...made, ...values }, foreign: true });
  }

  /** A copy, as a kill at this instant would leave it, with the lock broken and no faults. */
  fork(): World {
    return Object.assign(new World(this.added, this.directory), {
      clock: clockAt(this.clock.now()),
      cloud: this.cloud.clone(),
      disk: new WatchedDisk(new Map(this.disk.files)),
      states: new Map([...this.states].map(([path, { content }]) => [path, { content }])),
      files: this.files,
      env: { ...this.env },
    });
  }

  /** What the backend holds, without any journal. */
  state(path = "terraform.tfstate"): State {
    const content = this.states.get(path)?.content;
    return content ? decoded(content).clone() : new State();
  }

  /** Runs any command of `src/api.ts` to its end. `dir` starts from the world's. */
  run<Options, Result>(
    command: (options: Options) => Promise<Result>,
    given: Partial<Options> & { dir?: string } = {},
  ) {
    for (const { name, table } of this.services) {
      if (table) CLOUD_BY_PROVIDER.set(name, { ...table, providers: [name] });
      else CLOUD_BY_PROVIDER.delete(name);
    }
    this.directory.show(this.files);
    this.cloud.onChange = this.disk.onChange = () => this.onChange();
    this.running = new AbortController();
    const dir = join(this.dir, given.dir ?? ".");
    const env = { HOME: this.dir, ...this.env };
    const options = { env, signal: this.running.signal, ...given, dir, [HOST]: this.host() };
    // Files are named after the time, so no two runs begin at the same one.
    return this.clock.drive(sleep(this.clock, 1000).then(() => command(options as Options)));
  }

  /** As Ctrl-C does. */
  interrupt() {
    this.running.abort();
  }

  /** Logs a call, and gives the fault that it meets. */
  meet(call: Call): Effect | undefined {
    this.calls.push(call);
    const key = `${call.action} ${call.name}`;
    const count = (this.tries.get(key) ?? 0) + 1;
    this.tries.set(key, count);
    return this.faults.find(
      ({ action, name, tries }) => action === call.action && name === call.name && (tries?.includes(count) ?? true),
    )?.effect;
  }

  private host(): Host {
    const backend = memoryBackend(this.dir, this.states, () => this.onChange());
    return {
      clock: this.clock,
      // A stream would give an apply other pauses when a plan has drawn from it first.
      random: () => 0.5,
      slowHash: async (value, salt) => hash("sha256", `${salt}${value}`, "buffer"),
      disk: this.disk,
      openCatalog: (options) => openCatalog(this, options),
      async loadBackend(type) {
        if (type !== "local") throw new Error(`the world has no ${type} backend`);
        return backend;
      },
    };
  }
}

// What every kind of plan starts from: state with its moves applied, and the means to refresh it.
import { formatConfigResource, objectKey, type InstanceAddress } from "../addresses/instance.js";
import { Diagnostics } from "../base/diagnostic.js";
import { throwCollected } from "../base/errors.js";
import { DataReader } from "../clients/data-reader.js";
import type { RunContext } from "../evaluate/context.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import { removalOf } from "../references/removals.js";
import { keyOf, type State, type StoredObject } from "../state/state.js";
import type { Value } from "../values/value.js";
import { ProviderClients, type PriorSide } from "./clients.js";
import { applyMoves } from "./moves/moves.js";
import { Refresher } from "./refresh.js";
import { declarationOf, StateIndex } from "./state-index.js";
import { PriorValues, type PriorParts } from "./values.js";

/** The providers of one run, which a direct apply takes over from its plan. */
export type Providers = Readonly<{ clients: ProviderClients; data: DataReader }>;

export function priorSide(parts: () => PriorParts, objects: PriorSide["objects"]): PriorSide {
  let root: ModuleInstance | undefined;
  return {
    root: () => (root ??= new ModuleInstance(new PriorValues(parts()))),
    renew() {
      root = undefined;
      parts().data.forget();
    },
    objects,
  };
}

export class PriorReader implements PriorParts {
  readonly state: State;
  /** Where each moved object was, by its new key. */
  readonly previous: ReadonlyMap<string, InstanceAddress>;
  readonly index: StateIndex;
  readonly data: DataReader;
  readonly clients: ProviderClients;
  readonly refresher: Refresher;
  /** Whether the plan covers an object. The others are left as state has them. */
  covers: (object: StoredObject) => boolean = () => true;

  constructor(
    readonly context: RunContext,
    stored: State,
    refresh: boolean,
  ) {
    const found = new Diagnostics();
    ({ state: this.state, previous: this.previous } = applyMoves(context.config.root, stored, found));
    throwCollected(found);
    context.diagnostics.addAll(found.all);
    this.index = new StateIndex(context, this.state.objects.values());
    this.data = new DataReader(context);
    const reached = (object: StoredObject): boolean => !this.forgets(object);
    this.clients = new ProviderClients(
      context,
      priorSide(
        () => this,
        (provider) => this.index.usersOf(provider).filter(reached),
      ),
    );
    this.refresher = new Refresher(context, this.index, this.clients, refresh, (key) => this.previous.get(key)?.type);
  }

  get managed(): StoredObject[] {
    return [...this.state.objects.values()].filter(({ address }) => address.mode === "managed");
  }

  /** Whether a `removed` block says to let go of the object without deleting it. */
  forgets(object: StoredObject): boolean {
    return removalOf(this.context, object.address)?.removed.destroy === false;
  }

  /** An object that is gone still says where its provider used to point. */
  readonly valueOf = async (object: StoredObject): Promise<Value> => {
    const refreshes = this.covers(object) && !this.forgets(object);
    const { value, recorded } = await (refreshes ? this.refresher.refresh(object) : this.refresher.recorded(object));
    return value.kind === "null" ? recorded : value;
  };

  /** The same holds for a data source that looked such an object up. */
  readonly lastAnswer = async (address: InstanceAddress): Promise<Value | undefined> => {
    const [record, node] = [this.current(address), declarationOf(this.context, address)?.node];
    if (!record || !node) return undefined;
    const needed = new Set(this.context.needs.addresses(node));
    const isGone = [...this.refresher.results.values()].some(
      ({ object, value }) => value.kind === "null" && needed.has(formatConfigResource(object.address)),
    );
    return isGone ? (await this.refresher.recorded(record)).value : undefined;
  };

  /** A record that changed type cannot be kept as it is, even when the plan does not cover it. */
  retyped(): StoredObject[] {
    if (this.previous.size === 0) return [];
    return this.managed.filter(
      (object) => (this.previous.get(keyOf(object)) ?? object.address).type !== object.address.type,
    );
  }

  current(address: InstanceAddress): StoredObject | undefined {
    return this.state.objects.get(objectKey(address));
  }
}

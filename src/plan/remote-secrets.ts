// `terraform_remote_state` does not mark another stack's sensitive outputs, and marking them would refuse
// configurations that the stock engines accept. So their texts are noted beside a plan or a state, to be hidden when it is shown.
import { formatConfigResource } from "../addresses/instance.js";
import type { Clock } from "../base/clock.js";
import { storedValue } from "../clients/records.js";
import {
  readRemoteOutputs,
  REMOTE_STATE_BLOCK,
  REMOTE_STATE_TYPE,
  type RemoteStateReader,
} from "../providers/built-in/remote-state.js";
import { within } from "../providers/within.js";
import { copyableKeys, copyableSecrets, type Secrets } from "../secrets/secrets.js";
import { keyOf, type State, type StoredObject, type StoredOutput } from "../state/state.js";
import { unmarkDeep, withMarks } from "../values/marks.js";
import { entryOf, isMapping, SENSITIVE, type Value } from "../values/value.js";
import type { Plan, RemoteSecrets } from "./plan.js";
import { outputsWithCopiesHidden, type StoredRemoteSecrets } from "./secret-copies.js";

/** A read that serves only the display must not hold up a destroy. */
const LONGEST_WAIT_MS = 3000;

const SCHEMA = { version: 0, block: REMOTE_STATE_BLOCK };

type Shown = Pick<Plan, "priorState" | "changes" | "drift" | "outputs">;

/** Whether a diff may hold a value that came from the resource. */
function mayShow({ changes, drift, outputs }: Shown, resource: string): boolean {
  if (drift.length > 0 || outputs.some(({ action }) => action !== "no-op")) return true;
  return changes.some(({ action, importing, previousAddress, prior, needs }) => {
    if (action === "no-op" && !importing && !previousAddress) return false;
    return prior?.dependencies.includes(resource) === true || needs.some((need) => need.resource === resource);
  });
}

function secretsAmong(object: StoredObject, isSecret: (output: string) => boolean): StoredRemoteSecrets {
  const outputs = entryOf(storedValue(object, SCHEMA), "outputs");
  const secret = (outputs && isMapping(outputs) ? [...outputs.entries] : []).filter(([name]) => isSecret(name));
  const values = secret.map(([, value]) => withMarks(value, SENSITIVE));
  return {
    key: keyOf(object),
    resource: formatConfigResource(object.address),
    names: secret.map(([name]) => name),
    texts: [...copyableSecrets(values), ...values.flatMap(copyableKeys)],
  };
}

/** Reads other stacks' states, and remembers which of their outputs are sensitive. */
export class RemoteStates {
  /** By the data source's address. */
  readonly #outputs = new Map<string | undefined, ReadonlyMap<string, StoredOutput>>();

  constructor(
    private readonly reader: RemoteStateReader,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  readonly read: RemoteStateReader = async (type, settings, workspace, address) => {
    const outputs = await this.reader(type, settings, workspace, address);
    this.#outputs.set(address, outputs);
    for (const { value, sensitive } of outputs.values()) if (sensitive) this.secrets.learn(withMarks(value, SENSITIVE));
    return outputs;
  };

  /** `recorded` is the state before the plan, which holds the earlier value of a secret that has changed. */
  async secretsIn(plan: Shown, recorded: State): Promise<RemoteSecrets[]> {
    const found: Promise<RemoteSecrets>[] = [];
    for (const state of [recorded, plan.priorState]) {
      for (const [key, object] of state.objects) {
        if (object.address.type !== REMOTE_STATE_TYPE) continue;
        const resource = formatConfigResource(object.address);
        const isRepeat = state !== recorded && recorded.objects.get(key) === object;
        if (isRepeat || !mayShow(plan, resource)) continue;
        found.push(this.#secretsOf(object).then(({ texts }) => ({ resource, texts })));
      }
    }
    return (await Promise.all(found)).filter(({ texts }) => texts.length > 0);
  }

  /** The secrets that a state's data sources hold. With `mayShow`, only of those for which it holds. */
  storedSecrets(
    state: State,
    mayShow: (all: StoredRemoteSecrets) => boolean = () => true,
  ): Promise<StoredRemoteSecrets[]> {
    const records = [...state.objects.values()].filter(({ address }) => address.type === REMOTE_STATE_TYPE);
    return Promise.all(
      records.filter((one) => mayShow(secretsAmong(one, () => true))).map((one) => this.#secretsOf(one)),
    );
  }

  /** A state's root outputs, with those that hold a secret of another stack counted as sensitive. */
  async shownOutputs(state: State): Promise<ReadonlyMap<string, StoredOutput>> {
    const plain = new Map([...state.outputs].filter(([, { sensitive }]) => !sensitive));
    if (plain.size === 0) return state.outputs;
    const reachesOne = (all: RemoteSecrets): boolean =>
      [...outputsWithCopiesHidden(plain, [all]).values()].some(({ sensitive }) => sensitive);
    return outputsWithCopiesHidden(state.outputs, await this.storedSecrets(state, reachesOne));
  }

  /** An output counts as secret unless the other stack, or a default, says that it is not. */
  async #secretsOf(object: StoredObject): Promise<StoredRemoteSecrets> {
    const [key, record] = [keyOf(object), storedValue(object, SCHEMA)];
    const current = this.#outputs.get(key) ?? (await this.#readAgain(key, record));
    const defaults = entryOf(record, "defaults");
    return secretsAmong(object, (name) => current?.get(name)?.sensitive ?? !(defaults && entryOf(defaults, name)));
  }

  /** For a data source that the run has not read, as in a destroy. */
  async #readAgain(address: string, record: Value): Promise<ReadonlyMap<string, StoredOutput> | undefined> {
    // A failure shows only in that all the outputs are hidden.
    const reading = readRemoteOutputs(unmarkDeep(record), this.read, address).catch(() => undefined);
    await within(LONGEST_WAIT_MS, reading, this.clock);
    return this.#outputs.get(address);
  }
}

// A secret loses its mark where a provider copies it, as into `terraform_data`'s `output`, and goes on unmarked to
// whatever refers to the copy. Marking the copy would make state and outputs differ from the stock engines', so
// the marks that are added here are for display alone.
import { formatConfigResource, type InstanceAddress } from "../addresses/instance.js";
import { getOrCreate } from "../base/maps.js";
import { readings, SHORTEST_COPY, spellings } from "../secrets/encodings.js";
import { SecretIndex } from "../secrets/secret-index.js";
import { copyableKeys, copyableSecrets, markTexts, ownText, shownId, type Secrets } from "../secrets/secrets.js";
import type { State, StoredObject, StoredOutput } from "../state/state.js";
import { walk } from "../values/inspect.js";
import { deepMarks, markPaths } from "../values/marks.js";
import { entryOf, objectValue, SENSITIVE, type Value } from "../values/value.js";
import type { Change, Drift, OutputChange, Plan, RemoteSecrets } from "./plan.js";

type Outputs = ReadonlyMap<string, StoredOutput>;

/** Those of one data source in state. `names` are the outputs that they come from. */
export type StoredRemoteSecrets = RemoteSecrets & Readonly<{ key: string; names: readonly string[] }>;

function unmarkedTexts(value: Value): string[] {
  const texts: string[] = [];
  walk(value, (part, path) => {
    const text = part.marks || path.length === 0 ? undefined : ownText(part);
    if (text !== undefined) texts.push(text);
    return !part.marks;
  });
  return texts;
}

function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  return a.size > b.size ? overlap(b, a) : [...a].some((item) => b.has(item));
}

/** The secrets that some object repeats without a mark. */
class SecretCopies {
  readonly #index = new SecretIndex();
  /** The resources that repeat each. */
  readonly #resources = new Map<string, Set<string>>();

  constructor(state?: State, values: ReadonlyMap<string, Value> = new Map()) {
    for (const [key, value] of values) {
      const object = state?.objects.get(key);
      if (object) this.add(object.address, value);
    }
  }

  get isEmpty(): boolean {
    return this.#resources.size === 0;
  }

  add(address: InstanceAddress, value: Value): void {
    const secrets = [...copyableSecrets([value]), ...copyableKeys(value)];
    if (secrets.length === 0) return;
    const own = new SecretIndex(secrets);
    const copied = new Set<string>();
    for (const text of unmarkedTexts(value)) for (const [secret] of own.matches(text)) copied.add(secret);
    for (const secret of copied) this.addText(formatConfigResource(address), secret);
  }

  addText(resource: string, secret: string): void {
    for (const text of spellings(secret)) {
      this.#index.add(text);
      getOrCreate(this.#resources, text, () => new Set()).add(resource);
    }
  }

  addRemote(secrets: readonly RemoteSecrets[] = []): this {
    for (const { resource, texts } of secrets) for (const text of texts) this.addText(resource, text);
    return this;
  }

  isIn(value: Value): boolean {
    return !this.isEmpty && deepMarks(this.hide(objectValue([["value", value]]))) !== 0;
  }

  /**
   * An equal text in an object that does not depend on the copy is chance, and hiding it would give the secret away.
   * Without `dependencies`, the value may depend on anything.
   */
  hide(value: Value, dependencies?: readonly string[]): Value {
    let needed: ReadonlySet<string> | undefined;
    const holdsOne = (text: string): boolean => {
      for (const [secret] of this.#index.matches(text)) {
        const resources = this.#resources.get(secret) ?? new Set();
        if (!dependencies || overlap(resources, (needed ??= new Set(dependencies)))) return true;
      }
      return false;
    };
    return markTexts(value, (text) => readings(text).some(holdsOne));
  }
}

/** State says nothing of what a data source depends on, nor of an object that is gone. */
function dependenciesOf(object: StoredObject | undefined): readonly string[] | undefined {
  return object?.address.mode === "managed" ? object.dependencies : undefined;
}

/** The plan as it may be shown. */
export function withCopiesHidden(plan: Plan): Plan {
  const escaped = new SecretCopies(plan.priorState, plan.priorValues);
  for (const { address, before, after } of plan.changes) if (after !== before) escaped.add(address, after);
  for (const { address, before } of plan.drift) escaped.add(address, before);
  if (escaped.addRemote(plan.remoteSecrets).isEmpty) return plan;

  const hideIn = <T extends Drift>(item: T, dependencies: readonly string[] | undefined): T => ({
    ...item,
    before: escaped.hide(item.before, dependencies),
    after: escaped.hide(item.after, dependencies),
  });
  const hideOutput = (output: OutputChange): OutputChange => ({
    ...output,
    beforeSensitive: output.beforeSensitive || escaped.isIn(output.before),
    afterSensitive: output.afterSensitive || escaped.isIn(output.after),
  });
  return {
    ...plan,
    changes: plan.changes.map((change) => {
      const { prior, needs } = change;
      return hideIn(change, [...(prior?.dependencies ?? []), ...needs.map(({ resource }) => resource)]);
    }),
    drift: plan.drift.map((drift) => hideIn(drift, dependenciesOf(plan.priorState.objects.get(drift.key)))),
    outputs: plan.outputs.map(hideOutput),
  };
}

function hideOutputs(outputs: Outputs, copies: SecretCopies): Outputs {
  return new Map(
    [...outputs].map(([name, output]) => [
      name,
      { ...output, sensitive: output.sensitive || copies.isIn(output.value) },
    ]),
  );
}

/** Root outputs as they may be shown: one that holds another stack's secret counts as sensitive. */
export function outputsWithCopiesHidden(outputs: Outputs, remote: readonly RemoteSecrets[]): Outputs {
  return hideOutputs(outputs, new SecretCopies().addRemote(remote));
}

/** The values of a state's objects, by key, and its outputs, as they may be shown. */
export function stateWithCopiesHidden(
  state: State,
  values: ReadonlyMap<string, Value>,
  remote: readonly StoredRemoteSecrets[] = [],
): Readonly<{ values: ReadonlyMap<string, Value>; outputs: Outputs }> {
  const escaped = new SecretCopies(state, values).addRemote(remote);
  const hidden = new Map(values);
  for (const [key, value] of escaped.isEmpty ? [] : values) {
    hidden.set(key, escaped.hide(value, dependenciesOf(state.objects.get(key))));
  }
  // Here they are known by name, so even one that is too short to be recognised elsewhere is hidden.
  for (const { key, names } of remote) {
    const value = hidden.get(key);
    const paths = names.map((name) => ["outputs", name]);
    if (value) hidden.set(key, markPaths(value, paths, SENSITIVE));
  }
  return { values: hidden, outputs: hideOutputs(state.outputs, escaped) };
}

/** Progress lines, the report and the summary name objects by their ids, and know nothing of the run's secrets. */
export function withSecretIdsNoted(plan: Plan, secrets: Secrets): Plan {
  const note = (change: Change): Change => {
    const id = change.action === "no-op" ? undefined : entryOf(change.before, "id");
    const hidesId = id?.kind === "string" && id.value.length >= SHORTEST_COPY && secrets.isIn(id.value);
    return hidesId ? { ...change, hidesId } : change;
  };
  return { ...plan, changes: plan.changes.map(note) };
}

export function shownIdOf({ before, hidesId }: Pick<Change, "before" | "hidesId">): string | undefined {
  return hidesId ? undefined : shownId(before);
}

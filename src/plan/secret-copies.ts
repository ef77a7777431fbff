// A secret loses its mark where a provider copies it, as into `terraform_data`'s `output`, and goes on unmarked to
// whatever refers to the copy. Marking the copy would make state and outputs differ from the stock engines', so
// the marks that are added here are for display alone.
import { formatConfigResource, type InstanceAddress } from "../addresses/instance.js";
import { getOrCreate } from "../base/maps.js";
import { readings, SHORTEST_COPY, spellings } from "../secrets/encodings.js";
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

/** The secrets that some object repeats without a mark. */
class SecretCopies {
  /** By their first characters, so that a search costs the same however many there are. Each has its resources. */
  readonly #byStart = new Map<string, Map<string, Set<string>>>();

  constructor(state?: State, values: ReadonlyMap<string, Value> = new Map()) {
    for (const [key, value] of values) {
      const object = state?.objects.get(key);
      if (object) this.add(object.address, value);
    }
  }

  get isEmpty(): boolean {
    return this.#byStart.size === 0;
  }

  add(address: InstanceAddress, value: Value): void {
    const secrets = [...copyableSecrets([value]), ...copyableKeys(value)];
    const texts = secrets.length > 0 ? unmarkedTexts(value) : [];
    for (const secret of secrets) {
      if (texts.some((text) => text.includes(secret))) this.addText(formatConfigResource(address), secret);
    }
  }

  addText(resource: string, secret: string): void {
    for (const text of spellings(secret)) {
      const alike = getOrCreate(this.#byStart, text.slice(0, SHORTEST_COPY), () => new Map());
      getOrCreate(alike, text, () => new Set()).add(resource);
    }
  }

  addRemote(secrets: readonly RemoteSecrets[] = []): this {
    for (const { resource, texts } of secrets) for (const text of texts) this.addText(resource, text);
    return this;
  }

  isIn(value: Value): boolean {
    return !this.isEmpty && deepMarks(this.hide(objectValue([["value", value]]), () => true)) !== 0;
  }

  /** An equal text in an object that does not depend on the copy is chance, and hiding it would give the secret away. */
  hide(value: Value, dependsOn: (resource: string) => boolean): Value {
    const holdsOne = (text: string): boolean => {
      for (let at = 0; at + SHORTEST_COPY <= text.length; at++) {
        for (const [secret, resources] of this.#byStart.get(text.slice(at, at + SHORTEST_COPY)) ?? []) {
          if (text.startsWith(secret, at) && [...resources].some(dependsOn)) return true;
        }
      }
      return false;
    };
    return markTexts(value, (text) => readings(text).some(holdsOne));
  }
}

/** State says nothing of what a data source depends on, nor of an object that is gone. */
function mayDependOn(object: StoredObject | undefined, resource: string): boolean {
  return object?.address.mode !== "managed" || object.dependencies.includes(resource);
}

/** The plan as it may be shown. */
export function withCopiesHidden(plan: Plan): Plan {
  const escaped = new SecretCopies(plan.priorState, plan.priorValues);
  for (const { address, before, after } of plan.changes) if (after !== before) escaped.add(address, after);
  for (const { address, before } of plan.drift) escaped.add(address, before);
  if (escaped.addRemote(plan.remoteSecrets).isEmpty) return plan;

  const hideIn = <T extends Drift>(item: T, dependsOn: (resource: string) => boolean): T => ({
    ...item,
    before: escaped.hide(item.before, dependsOn),
    after: escaped.hide(item.after, dependsOn),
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
      return hideIn(
        change,
        (name) => prior?.dependencies.includes(name) === true || needs.some(({ resource }) => resource === name),
      );
    }),
    drift: plan.drift.map((drift) =>
      hideIn(drift, (name) => mayDependOn(plan.priorState.objects.get(drift.key), name)),
    ),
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
    hidden.set(
      key,
      escaped.hide(value, (name) => mayDependOn(state.objects.get(key), name)),
    );
  }
  // Here they are known by name, so even one that is too short to be recognised elsewhere is hidden.
  for (const { key, names } of remote) {
    const value = hidden.get(key);
    if (value)
      hidden.set(
        key,
        markPaths(
          value,
          names.map((name) => ["outputs", name]),
          SENSITIVE,
        ),
      );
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

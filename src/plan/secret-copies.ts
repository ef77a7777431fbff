// A secret loses its mark where a provider copies it, as into `terraform_data`'s `output`, and goes on unmarked to
// whatever refers to the copy. Marking the copy would make state and outputs differ from the stock engines', so
// the marks that are added here are for display alone.
import { formatConfigResource, type InstanceAddress } from "../addresses/instance.js";
import { getOrCreate } from "../base/maps.js";
import { SHORTEST_COPY } from "../secrets/secret-index.js";
import { copyableKeys, copyableSecrets, markTexts, ownText } from "../secrets/secrets.js";
import type { State, StoredObject } from "../state/state.js";
import { walk } from "../values/inspect.js";
import { deepMarks } from "../values/marks.js";
import { objectValue, type Value } from "../values/value.js";
import type { Drift, OutputChange, Plan } from "./plan.js";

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

  constructor(state: State, values: ReadonlyMap<string, Value>) {
    for (const [key, value] of values) {
      const object = state.objects.get(key);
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
    const alike = getOrCreate(this.#byStart, secret.slice(0, SHORTEST_COPY), () => new Map());
    getOrCreate(alike, secret, () => new Set()).add(resource);
  }

  /** An equal text in an object that does not depend on the copy is chance, and hiding it would give the secret away. */
  hide(value: Value, dependsOn: (resource: string) => boolean): Value {
    return markTexts(value, (text) => {
      for (let at = 0; at + SHORTEST_COPY <= text.length; at++) {
        for (const [secret, resources] of this.#byStart.get(text.slice(at, at + SHORTEST_COPY)) ?? []) {
          if (text.startsWith(secret, at) && [...resources].some(dependsOn)) return true;
        }
      }
      return false;
    });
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
  for (const { resource, texts } of plan.remoteSecrets ?? []) for (const text of texts) escaped.addText(resource, text);
  if (escaped.isEmpty) return plan;

  const hideIn = <T extends Drift>(item: T, dependsOn: (resource: string) => boolean): T => ({
    ...item,
    before: escaped.hide(item.before, dependsOn),
    after: escaped.hide(item.after, dependsOn),
  });
  const holdsOne = (value: Value): boolean =>
    deepMarks(escaped.hide(objectValue([["value", value]]), () => true)) !== 0;
  const hideOutput = (output: OutputChange): OutputChange => ({
    ...output,
    beforeSensitive: output.beforeSensitive || holdsOne(output.before),
    afterSensitive: output.afterSensitive || holdsOne(output.after),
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

/** The values of a state's objects, by key, as they may be shown. */
export function stateWithCopiesHidden(state: State, values: ReadonlyMap<string, Value>): ReadonlyMap<string, Value> {
  const escaped = new SecretCopies(state, values);
  if (escaped.isEmpty) return values;
  const hidden = new Map<string, Value>();
  for (const [key, value] of values) {
    hidden.set(
      key,
      escaped.hide(value, (name) => mayDependOn(state.objects.get(key), name)),
    );
  }
  return hidden;
}

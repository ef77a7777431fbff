// Proves a scope that state does not record, by reading objects back until one has the uid that state holds.
import { textAt, valuesAt } from "../../clouds/attributes.js";
import type { ScopeProbes } from "../../clouds/cloud.js";
import { classifyError } from "../../clouds/rules/errors.js";
import type { Provider } from "../../providers/provider.js";
import { impliedValueFromJson } from "../../values/json.js";
import { formatNumber } from "../../values/number.js";
import type { Value } from "../../values/value.js";
import { readDataSource, type Answer } from "../lookup.js";
import { batches, readBack } from "./read-back.js";
import { selectors, type ScopeObject, type ScopeRequest, type ScopeVerdict } from "./verdict.js";

type Probe = Readonly<{ object: ScopeObject; stored: Value; uid: string | undefined }>;

function uidOf(value: Value, { uid }: ScopeProbes): string | undefined {
  const [found] = valuesAt(value, uid);
  return found?.kind === "number" ? formatNumber(found.value) : textAt(value, uid);
}

async function readProbe(provider: Provider, { object, stored }: Probe, rules: ScopeProbes): Promise<Answer<Value>> {
  const { mode, type } = object.address;
  if (mode === "data" && rules.dataSourceKey) {
    const { block, attributes } = rules.dataSourceKey;
    const given = attributes.flatMap((name) => {
      const text = textAt(stored, `${block}.${name}`);
      return text === undefined ? [] : [[name, text] as const];
    });
    return readDataSource(provider, type, { [block]: [Object.fromEntries(given)] });
  }
  return readBack(provider, object);
}

/** Those with a uid, objects before data sources. With none, one object still shows whether anything answers. */
function* probesAmong(objects: readonly ScopeObject[], rules: ScopeProbes): Generator<Probe> {
  let spare: Probe | undefined;
  let any = false;
  for (const mode of rules.dataSourceKey ? ["managed", "data"] : ["managed"]) {
    for (const object of objects) {
      if (object.address.mode !== mode) continue;
      const stored = impliedValueFromJson(object.attributes ?? "{}");
      const probe = { object, stored, uid: uidOf(stored, rules) };
      if (probe.uid === undefined) spare ??= probe;
      else {
        any = true;
        yield probe;
      }
    }
  }
  if (!any && spare) yield spare;
}

export async function checkProbes({ provider, objects, env }: ScopeRequest, rules: ScopeProbes): Promise<ScopeVerdict> {
  const keys = objects.filter(({ address }) => address.mode === "managed").map(({ key }) => key);
  if (keys.length === 0) return { kind: "ok" };
  /** The first object that was found by its name, with another uid. */
  let stranger: Readonly<{ key: string; recorded: string; found: string }> | undefined;
  let failure: string | undefined;

  for (const batch of batches(probesAmong(objects, rules))) {
    const answers = await Promise.all(
      batch.map(async (probe) => [probe, await readProbe(provider, probe, rules)] as const),
    );
    for (const [{ object, uid }, { found, error }] of answers) {
      if (error !== undefined && classifyError(provider.source, error).verdict === "unreachable") {
        return { kind: "unreachable", text: error };
      }
      failure ??= error;
      const read = found && uidOf(found, rules);
      if (uid === undefined || read === undefined) continue;
      if (read === uid) return { kind: "ok" };
      stranger ??= { key: object.key, recorded: uid, found: read };
    }
  }

  const label = rules.uid.split(".").at(-1) ?? rules.uid;
  if (!stranger) {
    const why = `none of its objects was read back with the ${label} that state holds, so this may be another ${rules.name}`;
    return { kind: "unproved", why: failure === undefined ? why : `${why}: ${failure}` };
  }
  return {
    kind: "mismatch",
    dimension: rules.name,
    recorded: `a ${rules.name} in which ${stranger.key} has the ${label} ${stranger.recorded}`,
    signedIn: `a ${rules.name} in which ${stranger.key} has the ${label} ${stranger.found}`,
    keys,
    ...selectors(rules, env),
  };
}

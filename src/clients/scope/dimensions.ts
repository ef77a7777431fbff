// Compares the scope that state records with the one that a provider is signed in to.
import { append } from "../../base/maps.js";
import { textAt } from "../../clouds/attributes.js";
import type { Dimension, RecordedObject } from "../../clouds/cloud.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import { isRecord, textField } from "../../config/json.js";
import type { Provider } from "../../providers/provider.js";
import { readDataSource, type Answer } from "../lookup.js";
import { checkProbes } from "./probes.js";
import { selectors, type ScopeObject, type ScopeRequest, type ScopeVerdict } from "./verdict.js";

const parsed = (json: string | undefined): unknown => (json === undefined ? undefined : JSON.parse(json));

export function recordView(provider: Pick<Provider, "schema">, object: ScopeObject): RecordedObject {
  const { mode, type } = object.address;
  const stored = parsed(object.attributes);
  const attributes = isRecord(stored) ? stored : (object.attributesFlat ?? {});
  const takes = (name: string): boolean => {
    const schema = provider.schema.resource(mode, type)?.block.attributes.get(name);
    return Boolean(schema?.required || schema?.optional);
  };
  return {
    type,
    attributes,
    text: (name) => textField(attributes, name) || undefined,
    identity: (name) => textField(parsed(object.identity?.json), name) || undefined,
    takes,
    isGiven: (name) => takes(name) && object.configured?.(name),
  };
}

/** What state says of one dimension. The maps go from a scope to the keys of its objects. */
type Evidence = {
  readonly dimension: Dimension;
  readonly recorded: Map<string, string[]>;
  readonly inherited: Map<string, string[]>;
  readonly given: Map<string, string[]>;
  readonly unrecorded: string[];
  readonly wider: string[];
};

function gather({ provider, objects }: ScopeRequest, dimensions: readonly Dimension[]): Evidence[] {
  const all = dimensions.map((dimension): Evidence => ({
    dimension,
    recorded: new Map(),
    inherited: new Map(),
    given: new Map(),
    unrecorded: [],
    wider: [],
  }));
  for (const object of objects) {
    if (object.address.mode !== "managed") continue;
    const seen = recordView(provider, object);
    for (const evidence of all) {
      const placement = evidence.dimension.place(seen);
      if ("scope" in placement) append(evidence[placement.kind], placement.scope, object.key);
      else if (placement.kind !== "independent") evidence[placement.kind].push(object.key);
    }
  }
  return all;
}

/** The sign-in that the last run saw, if it kept a data source that tells and was given no arguments. */
function lastSignIn({ provider, objects }: ScopeRequest, { signedIn }: Dimension): string | undefined {
  if (typeof signedIn === "function") return undefined;
  return objects
    .filter(({ address }) => address.mode === "data" && address.type === signedIn.dataSource)
    .map((object) => recordView(provider, object))
    .filter((seen) => signedIn.attributes.every((name) => seen.isGiven(name) === false))
    .flatMap((seen) => signedIn.attributes.flatMap((name) => seen.text(name) ?? []))[0];
}

async function askSignIn(
  { provider, settings, env }: ScopeRequest,
  { signedIn }: Dimension,
): Promise<Answer<string | undefined>> {
  if (typeof signedIn === "function") return { found: signedIn(settings, env) };
  const { found, error } = await readDataSource(provider, signedIn.dataSource, {});
  if (error !== undefined) return { error };
  return { found: signedIn.attributes.flatMap((name) => textAt(found, name) ?? [])[0] };
}

const OK: ScopeVerdict = { kind: "ok" };

const unproved = (why: string): ScopeVerdict => ({ kind: "unproved", why });
const notRecorded = ({ name }: Dimension): ScopeVerdict =>
  unproved(`state does not record the ${name} of any of its objects`);
const isSame = (scope: string, other: string | undefined): boolean => scope.toLowerCase() === other?.toLowerCase();

/** For objects that may rightly lie elsewhere than the sign-in: that is no mismatch, but no proof either. */
async function checkLoosely(request: ScopeRequest, { dimension, given, wider }: Evidence): Promise<ScopeVerdict> {
  const scopes = [...given.keys()];
  if (scopes.length === 0) {
    if (wider.length === 0) return OK;
    const last = lastSignIn(request, dimension);
    if (last === undefined) return notRecorded(dimension);
    scopes.push(last);
  }
  const { found: signedIn } = await askSignIn(request, dimension);
  if (scopes.every((scope) => isSame(scope, signedIn))) return OK;
  return unproved(`state points to another ${dimension.name} than the one that it is signed in to`);
}

function compare(request: ScopeRequest, { dimension, recorded, inherited }: Evidence, signedIn: string): ScopeVerdict {
  const isHere = ([scope]: readonly [string, unknown]): boolean => isSame(scope, signedIn);
  const placed = [...recorded, ...inherited];
  // The provider finds an inherited object anywhere, so one that is elsewhere counts only if nothing is here.
  const counted = placed.some(isHere) ? [...recorded] : placed;
  const elsewhere = counted.filter((entry) => !isHere(entry));
  const scopes = [...new Set(elsewhere.map(([scope]) => scope))];
  const [first] = scopes;
  if (first === undefined) return OK;

  const { name, followedBy } = dimension;
  const canFollow = followedBy !== undefined && scopes.length === 1 && ![...recorded].some(isHere);
  return {
    kind: "mismatch",
    dimension: name,
    recorded: scopes.join(", "),
    signedIn,
    keys: elsewhere.flatMap(([, keys]) => keys),
    ...selectors(dimension, request.env),
    follow: canFollow ? { [followedBy]: first } : undefined,
  };
}

async function checkDimension(request: ScopeRequest, evidence: Evidence): Promise<ScopeVerdict> {
  const { dimension, recorded, inherited, unrecorded } = evidence;
  if (recorded.size + inherited.size === 0) {
    if (unrecorded.length === 0) return checkLoosely(request, evidence);
    const last = lastSignIn(request, dimension);
    if (last === undefined) return notRecorded(dimension);
    recorded.set(last, unrecorded);
  }

  const { found: signedIn, error } = await askSignIn(request, dimension);
  if (signedIn !== undefined) return compare(request, evidence, signedIn);
  if (recorded.size + unrecorded.length === 0) return OK;
  return unproved(`the ${dimension.name} that it is signed in to could not be found${error ? `: ${error}` : ""}`);
}

const GRAVEST_FIRST = ["mismatch", "unproved"] as const;

export function canCheckScope(source: string): boolean {
  const cloud = cloudOf(source);
  return cloud?.probes !== undefined || cloud?.dimensions !== undefined;
}

/** Whether state says whose any of the objects is. A table's first dimension is the owner, such as the account. */
export function namesOwner({ provider, objects }: ScopeRequest): boolean {
  const [owner] = cloudOf(provider.source)?.dimensions ?? [];
  return objects.some(
    (one) => one.address.mode === "managed" && owner?.place(recordView(provider, one)).kind === "recorded",
  );
}

/** Makes one call for each dimension that state records, and none for the others. */
export async function checkScope(request: ScopeRequest): Promise<ScopeVerdict> {
  const cloud = cloudOf(request.provider.source);
  if (cloud?.probes) return checkProbes(request, cloud.probes);
  if (!cloud?.dimensions) return { kind: "no-scope" };
  const verdicts = await Promise.all(
    gather(request, cloud.dimensions).map((evidence) => checkDimension(request, evidence)),
  );
  return GRAVEST_FIRST.flatMap((kind) => verdicts.filter((verdict) => verdict.kind === kind))[0] ?? OK;
}

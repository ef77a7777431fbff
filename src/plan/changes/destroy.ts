// A destroy works from state. It asks the configuration only for provider settings, protections and provisioners.
import { formatResourceName, modulePath } from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { DiagnosticError, problem } from "../../base/diagnostic.js";
import { gatherErrors, mapAtOnce, settleAll, throwErrors } from "../../base/errors.js";
import { getOrCreate, groupBy } from "../../base/maps.js";
import { OVERRIDE } from "../../config/blocks/unreadable.js";
import type { Config, UnreadablePart } from "../../config/model.js";
import type { PriorReader } from "../../prior/reader.js";
import { isWhole, type Targeting } from "../../prior/selection.js";
import { serversOf } from "../../prior/servers.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import { outputDelete } from "../plan.js";
import { ChangeSet } from "./change-set.js";
import { planDelete, type EndpointChange, type LostEndpoint } from "./deletes.js";
import type { PlannedChanges } from "./planned-changes.js";

/** For each provider. More would only wait for it, and hold memory meanwhile. */
const MOST_UNDER_WAY = 1000;

function concerns({ modulePath: path, resource }: UnreadablePart, { address }: StoredObject): boolean {
  const own = modulePath(address.module);
  if (!path.every((name, depth) => own[depth] === name)) return false;
  return resource === undefined || (own.length === path.length && resource === formatResourceName(address));
}

function refuse(parts: readonly UnreadablePart[]): void {
  if (parts.length === 0) return;
  const what = [...new Set(parts.map(({ mightHold }) => mightHold))].join(", ");
  const detail =
    `A destroy goes on past broken configuration that it does not need, but this part might hold: ${what}. ` +
    "Mend the error, or remove that part, and run again.";
  throw new DiagnosticError([
    ...new Set(parts.map(({ cause }) => cause)),
    problem("unreadable-configuration", "Cannot destroy safely", detail),
  ]);
}

/** Stops where unreadable text might matter: to the stack as a whole or, when they are given, to these objects. */
export function refuseUnreadable({ unreadable }: Config, objects: readonly StoredObject[] = []): void {
  const concernsAll = ({ modulePath: path, resource }: UnreadablePart): boolean =>
    path.length === 0 && resource === undefined;
  refuse(unreadable.filter((part) => concernsAll(part) || objects.some((object) => concerns(part, object))));
}

/** A module needs no object of its own to matter: an override in it may change a value that a provider is given. */
function refuseOverriddenSettings({ context, index }: PriorReader, objects: readonly StoredObject[]): void {
  const overrides = context.config.unreadable.filter(({ mightHold }) => mightHold === OVERRIDE);
  if (overrides.length === 0) return;
  const reached = new Set(
    objects.flatMap((object) => context.graph.providerDeclaration(index.providerOf(object))?.node ?? []),
  );
  for (const node of reached) {
    const isFromState = node.kind === "resource" && node.resource.mode === "managed";
    for (const { to, role } of isFromState ? [] : context.graph.hops(node)) if (role === "value") reached.add(to);
  }
  const paths = new Set([...reached].map(({ module }) => module.path.join()));
  refuse(overrides.filter(({ modulePath: path }) => paths.has(path.join())));
}

async function lostEndpoint(reader: PriorReader, provider: ProviderAddress): Promise<LostEndpoint | undefined> {
  const sources = (await serversOf(reader.clients, provider)).flatMap((key) => reader.state.objects.get(key) ?? []);
  if (
    sources.length === 0 ||
    sources.some((one) => !reader.covers(one) || reader.forgets(one) || reader.neverDeletes(one))
  )
    return undefined;
  const priors = await settleAll(sources.map((object) => reader.refresher.refresh(object)));
  return {
    deletes: priors.flatMap(({ object, value }) => (value.kind === "null" ? [] : keyOf(object))),
    newFirst: false,
  };
}

export async function planDestroy(reader: PriorReader, targeting: Targeting): Promise<PlannedChanges> {
  const { context, state, refresher } = reader;
  const selected = [...state.objects.values()].filter(reader.covers);
  const managed = selected.filter(({ address }) => address.mode === "managed");
  refuseUnreadable(context.config, managed);
  refuseOverriddenSettings(reader, managed);

  const endpoints = new Map<string, ReturnType<EndpointChange>>();
  const endpointChange: EndpointChange = (provider) =>
    getOrCreate(endpoints, formatProvider(provider), () => lostEndpoint(reader, provider));
  const changeSet = new ChangeSet(reader);
  const plan = async (object: StoredObject): Promise<void> =>
    changeSet.add(await planDelete(reader, object, endpointChange));
  const byProvider = groupBy(managed, ({ provider }) => formatProvider(provider));
  throwErrors(
    await gatherErrors([
      ...[...byProvider.values()].map((objects) => mapAtOnce(objects, MOST_UNDER_WAY, plan)),
      ...reader.retyped().map((object) => refresher.refresh(object)),
    ]),
  );
  return {
    ...changeSet.conclude(),
    // As in OpenTofu, a partial destroy leaves the outputs for the next apply to bring up to date.
    outputs: isWhole(targeting) ? [...state.outputs].map(([name, stored]) => outputDelete(name, stored)) : [],
    checks: (state.checks ?? []).map((check) => ({ ...check, status: "unknown", objects: [] })),
    obsolete: selected.flatMap((object) => (object.address.mode === "managed" ? [] : keyOf(object))),
    relevant: [],
    errors: [],
  };
}

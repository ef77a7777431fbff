// A destroy works from state. It asks the configuration only for provider settings, protections and provisioners.
import { formatConfigResource, formatResourceName, modulePath } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { OVERRIDE } from "../config/hazards.js";
import type { Config, Hazard } from "../config/model.js";
import { DiagnosticError, problem } from "../diagnostics/diagnostic.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { providerDeclaration } from "./access/settings.js";
import { planDelete, type EndpointFate, type LostEndpoint } from "./deletes.js";
import { selectForDestroy } from "./destroy-selection.js";
import type { Draft } from "./draft.js";
import { endpointSources } from "./endpoint-sources.js";
import { everyOne, gatherFaults, throwFaults } from "./faults.js";
import { Findings } from "./findings.js";
import type { Groundwork } from "./groundwork.js";
import { outputDelete } from "./output-changes.js";
import type { OutputChange } from "./plan.js";
import { remember } from "./remember.js";
import { isWhole, type Scoping } from "./selection.js";

function concerns({ modulePath: path, resource }: Hazard, { address }: StoredObject): boolean {
  const own = modulePath(address.module);
  if (!path.every((name, depth) => own[depth] === name)) return false;
  return resource === undefined || (own.length === path.length && resource === formatResourceName(address));
}

function refuse(hazards: readonly Hazard[]): void {
  if (hazards.length === 0) return;
  const what = [...new Set(hazards.map(({ mightHold }) => mightHold))].join(", ");
  const detail =
    `A destroy goes on past broken configuration that it does not need, but this part might hold: ${what}. ` +
    "Mend the error, or remove that part, and run again.";
  throw new DiagnosticError([...new Set(hazards.map(({ cause }) => cause)), problem("Cannot destroy safely", detail)]);
}

/** Stops where unreadable text might matter: to the stack as a whole or, when they are given, to these objects. */
export function refuseHazards({ hazards }: Config, objects: readonly StoredObject[] = []): void {
  const concernsAll = ({ modulePath: path, resource }: Hazard): boolean => path.length === 0 && resource === undefined;
  refuse(hazards.filter((hazard) => concernsAll(hazard) || objects.some((object) => concerns(hazard, object))));
}

/** A module needs no object of its own to matter: an override in it may change a value that a provider is given. */
function refuseOverriddenSettings({ context, index }: Groundwork, objects: readonly StoredObject[]): void {
  const overrides = context.config.hazards.filter(({ mightHold }) => mightHold === OVERRIDE);
  if (overrides.length === 0) return;
  const reached = new Set(
    objects.flatMap((object) => providerDeclaration(context, index.providerOf(object))?.node ?? []),
  );
  for (const node of reached) {
    const isFromState = node.kind === "resource" && node.resource.mode === "managed";
    for (const { to, role } of isFromState ? [] : context.graph.hops(node)) if (role === "value") reached.add(to);
  }
  const paths = new Set([...reached].map(({ module }) => module.path.join()));
  refuse(overrides.filter(({ modulePath: path }) => paths.has(path.join())));
}

/** A partial destroy takes an output only with all the resources that it comes from. */
function outputDeletes(ground: Groundwork, scoping: Scoping, selected: readonly StoredObject[]): OutputChange[] {
  const { context, state } = ground;
  let doomed = [...state.outputs];
  if (!isWhole(scoping)) {
    const going = new Set(selected.map(({ address }) => formatConfigResource(address)));
    doomed = doomed.filter(([name]) => {
      const node = context.graph.nodesIn(context.config.root).get(`output.${name}`);
      const needed = node ? context.needs.addresses(node) : [];
      return needed.length > 0 && needed.every((resource) => going.has(resource));
    });
  }
  return doomed.map(([name, stored]) => outputDelete(name, stored));
}

async function lostEndpoint(ground: Groundwork, provider: ProviderAddress): Promise<LostEndpoint | undefined> {
  const sources = (await endpointSources(ground, provider)).flatMap((key) => ground.state.objects.get(key) ?? []);
  if (sources.length === 0 || sources.some((one) => !ground.covers(one) || ground.forgets(one))) return undefined;
  const priors = await everyOne(sources.map((object) => ground.refresher.refresh(object)));
  return {
    deletes: priors.flatMap(({ object, value }) => (value.kind === "null" ? [] : keyOf(object))),
    newFirst: false,
  };
}

export async function planDestroy(ground: Groundwork, scoping: Scoping): Promise<Draft> {
  const { context, state, refresher } = ground;
  const selected = selectForDestroy(ground, scoping);
  const managed = selected.filter(({ address }) => address.mode === "managed");
  if (!isWhole(scoping)) {
    const keys = new Set(selected.map(keyOf));
    ground.covers = (object) => keys.has(keyOf(object));
  }
  refuseHazards(context.config, managed);
  refuseOverriddenSettings(ground, managed);

  const fates = new Map<string, ReturnType<EndpointFate>>();
  const fate: EndpointFate = (provider) =>
    remember(fates, formatProvider(provider), () => lostEndpoint(ground, provider));
  const findings = new Findings(ground);
  throwFaults(
    await gatherFaults([
      ...managed.map((object) => planDelete(ground, object, fate).then((change) => findings.add(change))),
      ...ground.retyped().map((object) => refresher.refresh(object)),
    ]),
  );
  return {
    ...findings.conclude(),
    outputs: outputDeletes(ground, scoping, selected),
    checks: (state.checks ?? []).map((check) => ({ ...check, status: "unknown", objects: [] })),
    obsolete: selected.flatMap((object) => (object.address.mode === "managed" ? [] : keyOf(object))),
    relevant: [],
    faults: [],
  };
}

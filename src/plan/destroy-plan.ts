// A destroy works from state. It asks the configuration only for provider settings, protections and provisioners.
import { formatResourceName, modulePath } from "../addresses/instance.js";
import { formatProvider } from "../addresses/provider.js";
import type { Config, Hazard } from "../config/model.js";
import { DiagnosticError, problem } from "../diagnostics/diagnostic.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { nullValue } from "../values/value.js";
import { planDelete, type EndpointFate } from "./deletes.js";
import type { Draft } from "./draft.js";
import { endpointSources } from "./endpoint-sources.js";
import { gatherFaults, throwFaults } from "./faults.js";
import { Findings } from "./findings.js";
import type { Groundwork } from "./groundwork.js";
import type { OutputChange } from "./plan.js";
import { remember } from "./remember.js";
import { isWhole, selectForDestroy, type Scoping } from "./selection.js";
import { declarationOf } from "./state-index.js";

function concerns({ modulePath: path, resource }: Hazard, { address }: StoredObject): boolean {
  const own = modulePath(address.module);
  if (!path.every((name, depth) => own[depth] === name)) return false;
  return resource === undefined || (own.length === path.length && resource === formatResourceName(address));
}

/** Stops where unreadable text might matter: to the stack as a whole or, when they are given, to these objects. */
export function refuseHazards({ hazards }: Config, objects: readonly StoredObject[] = []): void {
  const relevant = hazards.filter(
    (hazard) =>
      (hazard.modulePath.length === 0 && hazard.resource === undefined) || objects.some((one) => concerns(hazard, one)),
  );
  if (relevant.length === 0) return;
  const what = [...new Set(relevant.map(({ mightHold }) => mightHold))].join(", ");
  const detail =
    `A destroy goes on past broken configuration that it does not need, but this part might hold: ${what}. ` +
    "Mend the error, or remove that part, and run again.";
  throw new DiagnosticError([...new Set(relevant.map(({ cause }) => cause)), problem("Cannot destroy safely", detail)]);
}

function outputDeletes(ground: Groundwork, scoping: Scoping, selected: readonly StoredObject[]): OutputChange[] {
  const { graph, needs, config } = ground.context;
  const going = new Set(
    isWhole(scoping) ? [] : selected.map(({ address }) => declarationOf(ground.context, address)?.node),
  );
  return [...ground.state.outputs].flatMap(([name, { value, sensitive }]): OutputChange[] => {
    const node = graph.nodesIn(config.root).get(`output.${name}`);
    const needed = node && !isWhole(scoping) ? needs.of(node) : [];
    if (!isWhole(scoping) && (needed.length === 0 || !needed.every((need) => going.has(need.node)))) return [];
    return [
      { name, action: "delete", before: value, after: nullValue(), beforeSensitive: sensitive, afterSensitive: false },
    ];
  });
}

export async function planDestroy(ground: Groundwork, scoping: Scoping): Promise<Draft> {
  const { context, index, state, refresher } = ground;
  const keys = selectForDestroy(context, index, [...state.objects.values()], scoping);
  const selected = [...state.objects].flatMap(([key, object]) => (keys.has(key) ? object : []));
  const managed = selected.filter(({ address }) => address.mode === "managed");
  if (!isWhole(scoping)) ground.covers = (object) => keys.has(keyOf(object));
  refuseHazards(context.config, managed);

  const fates = new Map<string, ReturnType<EndpointFate>>();
  const fate: EndpointFate = (provider) =>
    remember(fates, formatProvider(provider), async () => {
      const sources = await endpointSources(ground, provider);
      const objects = sources.flatMap((key) => state.objects.get(key) ?? []);
      if (objects.length === 0 || objects.some((one) => !ground.covers(one) || ground.forgets(one))) return undefined;
      const priors = await Promise.all(objects.map((object) => refresher.refresh(object)));
      return {
        deletes: priors.flatMap(({ object, value }) => (value.kind === "null" ? [] : keyOf(object))),
        newFirst: false,
      };
    });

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

// The few lines that stand between a destroy plan and its question.
import type { Change, Plan } from "../../plan/plan.js";
import { mergePlaces, stakesOf } from "../../plan/stakes.js";
import { inStack, oneLine, paint, type Style } from "../text.js";
import { countPlan } from "./plan-counts.js";

/** A plan, with the name that sets it apart from the others that one question covers. */
export type NamedPlan = Readonly<{ name?: string; plan: Plan }>;

export type Fact = readonly [label: string, lines: readonly string[]];

function liftedGuards({ unprotected, lifts = [], takenAlong }: Change): string {
  const guards = lifts.map(({ attribute, takesContents }) =>
    takesContents ? `${attribute}, so all its contents go too` : attribute,
  );
  const takesOthers = takenAlong?.foreign.length || takenAlong?.unlisted;
  const others = takesOthers ? ["what lies in it goes too, though state does not hold that"] : [];
  return [...(unprotected ? ["prevent_destroy"] : []), ...guards, ...others].join("; ");
}

const distinct = (texts: readonly (string | undefined)[]): string[] => [...new Set(texts.flatMap((one) => one ?? []))];

/** The workspaces, the state where there is only one, and each account and region. */
export function whereFacts(plans: readonly Plan[], places = plans.flatMap((plan) => stakesOf(plan).places)): Fact[] {
  const workspaces = distinct(plans.map(({ basis }) => basis?.workspace));
  const location = plans.length === 1 ? plans[0]?.basis?.location : undefined;
  const facts: Fact[] = [
    [workspaces.length > 1 ? "Workspaces" : "Workspace", [workspaces.join(", ")]],
    ["State", [location ?? ""]],
    ...mergePlaces(places).map(({ provider, dimension, scopes }): Fact => [
      `${provider} ${dimension}`,
      [scopes.join(", ") || "not recorded in state"],
    ]),
  ];
  return facts.filter(([, lines]) => lines.some(Boolean));
}

/** Empty when the plans delete nothing. */
export function renderStakes(plans: readonly NamedPlan[], style: Style): string {
  const deleting = plans.filter(({ plan }) => countPlan(plan).remove > 0);
  if (deleting.length === 0) return "";
  const all = deleting.map(({ name, plan }) => ({ name, ...stakesOf(plan) }));
  const places = all.flatMap((stakes) => stakes.places);
  const data = all.flatMap(({ name, holdingData }) => holdingData.map(({ key }) => inStack(name, key)));
  const guards = all.flatMap(({ name, unguarded }) =>
    unguarded.map((change) => inStack(name, `${change.key}: ${liftedGuards(change)}`)),
  );
  const facts = whereFacts(
    deleting.map(({ plan }) => plan),
    places,
  );
  const warnings: Fact[] = [
    ["Holds data", data],
    ["Guards lifted", guards],
  ];
  const shown = [...facts, ...warnings.filter(([, lines]) => lines.length > 0)];
  const width = Math.max(...shown.map(([label]) => label.length)) + 1;
  const rows = shown.flatMap((fact) => {
    const [label, lines] = fact;
    const ink = warnings.includes(fact) ? "yellow" : "bold";
    return lines.map(
      (line, at) => `  ${(at === 0 ? `${label}:` : "").padEnd(width)} ${paint(style, ink, oneLine(line))}\n`,
    );
  });
  return `\n${rows.join("")}`;
}

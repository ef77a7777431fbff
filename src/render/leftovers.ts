// What a search for leftovers found, in words, for the terminal, the report and a CI job's page.
import { groupBy } from "../base/maps.js";
import { describePlace } from "../inventory/leftovers/place.js";
import { describeEvidence, type Leftover, type LeftoverReport, type Searched } from "../inventory/leftovers/report.js";
import type { Plan } from "../plan/plan.js";
import { changeHeading } from "./plan/change-heading.js";
import { counted, inStack, oneLine, paint, type Style } from "./text.js";

/** `aws.west`, where the full address is `provider["registry.opentofu.org/hashicorp/aws"].west`. */
const shortProvider = (provider: string): string => provider.replace(/provider\["[^"]*\/([^"/]+)"\]/, "$1");

const nameLeftover = ({ type, id }: Leftover): string => `${type} ${id}`;

function explainLeftover({ evidence, heldBack }: Leftover): string {
  return `${describeEvidence(evidence)}${heldBack === undefined ? "" : `; only named, since ${heldBack}`}`;
}

function nameSearch({ provider, where, as }: Searched): string {
  const place = describePlace(where);
  return `${shortProvider(provider)}${place && ` in ${place}`}${as === undefined ? "" : `, as ${as}`}`;
}

/** A heading with its rows, each a subject and what is said of it. */
export type LeftoverSection = Readonly<{ title: string; rows: readonly (readonly [string, string])[] }>;

const section = (title: string, rows: LeftoverSection["rows"]): LeftoverSection[] =>
  rows.length > 0 ? [{ title, rows }] : [];

const leftoverRows = (leftovers: readonly Leftover[]): LeftoverSection["rows"] =>
  leftovers.map((each) => [nameLeftover(each), explainLeftover(each)]);

/** What a provider leaves alive has a list of its own. */
const KEPT_BECAUSE = { "let-go": "it was let go, and is still alive", "final-snapshot": "its final snapshot stays" };

/** One cause, such as a missing permission, can stop thousands of searches. */
function notSearchedRows(searches: readonly Searched[]): LeftoverSection["rows"] {
  return searches.flatMap(({ provider, notSearched }) =>
    [...groupBy(notSearched, ({ why }) => why)].map(([why, [first, ...others]]) => {
      const more = others.length > 0 ? `, and ${others.length} more` : "";
      return [`${shortProvider(provider)}: ${first?.what}${more}`, why] as const;
    }),
  );
}

/** Searches by tag ask for many types, which the receipt lists. */
function summarise(searched: readonly string[]): string {
  const byTag = searched.filter((what) => what.endsWith(" by tag"));
  const others = searched.filter((what) => !byTag.includes(what));
  return [...others, ...(byTag.length > 0 ? [`the typed tag, in ${counted(byTag.length, "listing")}`] : [])].join("; ");
}

function searchedRows(searches: readonly Searched[]): LeftoverSection["rows"] {
  return searches.flatMap((each) => (each.searched.length > 0 ? [[nameSearch(each), summarise(each.searched)]] : []));
}

function leftoverSections({ swept, left, kept, searches }: LeftoverReport): LeftoverSection[] {
  return [
    ...section("Swept", leftoverRows(swept)),
    ...section("Left in the cloud, outside state", leftoverRows(left)),
    ...section(
      "Kept on purpose, outside state",
      kept.flatMap(({ address, id, why }) =>
        why === "skip-destroy" ? [] : [[id === undefined ? address : `${address} [id=${id}]`, KEPT_BECAUSE[why]]],
      ),
    ),
    ...section("Searched for leftovers", searchedRows(searches)),
    ...section("Not searched", notSearchedRows(searches)),
  ];
}

/** The same for one of many stacks. */
export function leftoverSectionsIn(stack: string | undefined, report: LeftoverReport | undefined): LeftoverSection[] {
  return (report ? leftoverSections(report) : []).map(({ title, rows }) => ({
    title,
    rows: rows.map(([subject, remark]) => [inStack(stack, subject), remark]),
  }));
}

function renderSections(sections: readonly LeftoverSection[], style: Style): string {
  const renderRow = ([subject, remark]: readonly [string, string]): string =>
    `  ${oneLine(subject)}\n      ${oneLine(remark)}\n`;
  return sections
    .map(({ title, rows }) => `\n${paint(style, "bold", `${title}:`)}\n${rows.map(renderRow).join("")}`)
    .join("");
}

/** The verdict in one sentence. It claims no more than was searched. */
export function leftoverSummary({ swept, left, searches, isSearched }: LeftoverReport): string | undefined {
  if (!isSearched) return "The cloud was not searched for leftovers.";
  const misses = searches.flatMap(({ notSearched }) => notSearched);
  const hasSearched = searches.some(({ searched }) => searched.length > 0);
  if (!hasSearched && left.length + swept.length === 0 && !misses.some(({ failed }) => failed)) return undefined;
  const found = left.length > 0 ? `${left.length} alive outside state` : "nothing left of what was searched";
  const verdict = misses.some(({ failed }) => failed) ? `${left.length} found, but the search did not finish` : found;
  return `Leftovers: ${swept.length > 0 ? `${swept.length} swept, ` : ""}${verdict}.`;
}

export function renderLeftovers(report: LeftoverReport, style: Style): string {
  const summary = leftoverSummary(report);
  return renderSections(leftoverSections(report), style) + (summary ? `\n${summary}\n` : "");
}

/** The part of a plan that is about leftovers. It shows no attribute, since nothing marks a leftover's secrets. */
export function renderPlannedSweep({ changes, sweep }: Plan, style: Style): string {
  if (!sweep) return "";
  const doomed = changes.flatMap((change) => {
    const { remarks } = changeHeading(change);
    return change.leftover ? [[change.key, remarks.join("; ")] as const] : [];
  });
  const sections = [
    ...section("Leftovers that are not in state, and will be destroyed", doomed),
    ...section("Leftovers that will not be destroyed", leftoverRows(sweep.named)),
    ...section("Searched for leftovers", searchedRows(sweep.searches)),
    ...section("Not searched for leftovers", notSearchedRows(sweep.searches)),
  ];
  return renderSections(sections, style);
}

// The receipt of a teardown: what was deleted, kept, left and searched. It holds ids, and no other attribute.
import { formatProvider } from "../../addresses/provider.js";
import { isError, type Diagnostic } from "../../base/diagnostic.js";
import { VERSION } from "../../base/version.js";
import { describeEvidence, type Leftover, type LeftoverReport } from "../../inventory/leftovers/report.js";
import { deletes, type Change } from "../../plan/plan.js";
import { shownIdOf } from "../../plan/secret-copies.js";
import type { ApplyResult } from "../../run/options.js";
import type { StackOutcome } from "../../stacks/outcome.js";
import { goneResources } from "../plan/plan-counts.js";
import { removes } from "../run/survivors.js";
import type { ReapSummary } from "../stacks/reap.js";
import type { StacksSummary } from "../stacks/stack-outcomes.js";
import type { JsonFields } from "./values.js";

function leftoverJson({ type, id, provider, evidence, heldBack }: Leftover): JsonFields {
  return {
    ...{ type, id, provider },
    evidence: { kind: evidence.kind, of: evidence.of, text: describeEvidence(evidence) },
    only_named: heldBack,
  };
}

export function leftoversJson({ swept, left, kept, searches, isSearched }: LeftoverReport): JsonFields {
  return {
    swept: swept.map(leftoverJson),
    left: left.map(leftoverJson),
    kept,
    searches: searches.map(({ provider, where, as, searched, notSearched }) => ({
      ...{ provider, where, as, searched },
      not_searched: notSearched,
    })),
    search_finished: isSearched && !searches.some(({ notSearched }) => notSearched.some(({ failed }) => failed)),
  };
}

function objectJson({
  key,
  address,
  provider,
  before,
  hidesId,
}: Pick<Change, "key" | "address" | "provider" | "before" | "hidesId">): JsonFields {
  return { address: key, type: address.type, id: shownIdOf({ before, hidesId }), provider: formatProvider(provider) };
}

const errorsJson = (diagnostics: readonly Diagnostic[]): JsonFields[] =>
  diagnostics.filter(isError).map(({ code, summary }) => ({ code, summary }));

function stackJson({ ok, diagnostics, plan, report, rounds = [], leftovers }: ApplyResult): JsonFields {
  const done = rounds.flatMap(({ results }) =>
    results.flatMap((result) =>
      result.status === "done" && removes(result.step) && !result.step.change.leftover ? result : [],
    ),
  );
  const isDeleted = ({ step, gone }: (typeof done)[number]): boolean =>
    !gone && !step.change.leftAlive && (step.kind === "delete" || step.change.goesWith !== undefined);
  const finished = new Set(done.map(({ step }) => step.change.key));
  const left = plan?.changes.filter(({ key, action, leftover }) => deletes(action) && !leftover && !finished.has(key));
  const gone = [
    ...(plan && report ? goneResources(plan) : []),
    ...done.flatMap(({ step, gone }) => (gone ? step.change : [])),
  ];
  return {
    ok,
    deleted: done.filter(isDeleted).map(({ step }) => objectJson(step.change)),
    already_gone: gone.map(objectJson),
    kept: plan?.kept.map(({ key, because }) => ({ address: key, why: because })) ?? [],
    left_alive: done.filter((result) => !result.gone && !isDeleted(result)).map(({ step }) => objectJson(step.change)),
    left: left?.map(objectJson) ?? [],
    leftovers: leftoversJson(leftovers ?? { swept: [], left: [], kept: [], searches: [], isSearched: false }),
    errors: errorsJson(diagnostics),
  };
}

function receipt(body: JsonFields): string {
  const heading = { format_version: "1.0", rewild_version: VERSION, timestamp: new Date().toISOString() };
  return `${JSON.stringify({ ...heading, ...body }, undefined, 2)}\n`;
}

export function renderReceipt(result: ApplyResult): string {
  return receipt(stackJson(result));
}

function stacksJson(stacks: readonly StackOutcome[]): JsonFields[] {
  return stacks.map(({ dir, workspace, status, planned, applied }) => ({
    ...{ dir, workspace, status },
    ...stackJson(applied ?? { diagnostics: [], ...planned, ok: false }),
  }));
}

export function renderStacksReceipt({ ok, stacks = [] }: StacksSummary["result"]): string {
  return receipt({ ok, stacks: stacksJson(stacks) });
}

export function renderReapReceipt({ ok, diagnostics, workspaces = [] }: ReapSummary["result"]): string {
  const each = workspaces.map(({ workspace, status, removed = false, stacks, diagnostics: own }) => ({
    ...{ workspace, status, workspace_deleted: removed },
    stacks: stacksJson(stacks),
    errors: errorsJson(own),
  }));
  return receipt({ ok, workspaces: each, errors: errorsJson(diagnostics) });
}

// Turns a provider's error text into a verdict.
import type { ProviderSource } from "../../addresses/provider.js";
import type { ProviderDiagnostic } from "../../providers/provider.js";
import type { Cloud, ErrorRule } from "../cloud.js";
import { cloudOf } from "../tables/registry.js";
import type { Classification } from "../verdict.js";

const status = (codes: string): string => `\\b(?:status ?(?:code)?|HTTP|response|error)[ :=]{1,3}(?:${codes})\\b`;

/** What Go's network library and HTTP say, whichever the provider. These come after a cloud's own rules. */
const COMMON: readonly ErrorRule[] = [
  {
    text: /connection refused|actively refused|no such host|no route to host|network is unreachable|dial tcp.{0,100}(?:i\/o timeout|timed out)/i,
    verdict: "unreachable",
  },
  { text: new RegExp(`${status("429")}|too many requests|rate limit exceeded`, "i"), verdict: "throttled" },
  {
    text: new RegExp(`${status("401|403")}|permission denied|access (?:is )?denied`, "i"),
    verdict: "final",
    hint: "Sign in with the right to do this, then run again.",
  },
  {
    text: new RegExp(
      `${status("500|502|503|504")}|service unavailable|bad gateway|gateway time-?out|connection reset|TLS handshake timeout|unexpected EOF|i/o timeout|connection lost`,
      "i",
    ),
    verdict: "transient",
  },
];

/** How the plugin SDKs and Go say that a wait has run out. A wait may also end in the last thing that it saw. */
const TIMED_OUT = /timeout while waiting|timed out|deadline exceeded|would exceed context deadline|still exists/i;

function blockersIn(cloud: Cloud | undefined, text: string): string[] {
  const naming = cloud?.blockersNamed;
  const start = naming?.after.exec(text);
  if (!naming || !start) return [];
  return [...new Set(text.slice(start.index + start[0].length).match(naming.id))];
}

export function classifyError(source: ProviderSource, text: string): Classification {
  const cloud = cloudOf(source);
  const words = new Set(text.match(/\w+(?:\.\w+)*/g));
  const stated = cloud?.errorCode?.exec(text)?.[1];
  const timeout = TIMED_OUT.test(text) ? { timedOut: true } : {};
  for (const { codes, text: pattern, verdict, hint } of [...(cloud?.errors ?? []), ...COMMON]) {
    const code = codes?.find((candidate) => words.has(candidate));
    if ((codes && !code) || pattern?.test(text) === false) continue;
    return {
      ...timeout,
      verdict,
      code: code ?? stated,
      hint,
      blockerIds: verdict === "blocked" ? blockersIn(cloud, text) : [],
    };
  }
  return { ...timeout, verdict: "unknown", code: stated, blockerIds: [] };
}

/** The errors of a reply as one text; nothing when it has none. */
export function errorText(diagnostics: readonly ProviderDiagnostic[]): string | undefined {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return undefined;
  return errors.map(({ summary, detail }) => (detail ? `${summary}: ${detail}` : summary)).join("\n");
}

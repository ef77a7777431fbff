// What the report's page is given: names, times and messages, and no object's attributes.

/** Milliseconds since the run began. `failure` is the verdict and the cloud's code. */
export type PageTry = Readonly<{ start: number; end: number; failure?: string }>;

export type PageStatus = "planned" | "done" | "failed" | "held" | "stopped";

export type PageStep = Readonly<{
  kind: string;
  address: string;
  /** The modules and the counted resource that enclose it, outermost first, then its own name. */
  path: readonly string[];
  remarks: readonly string[];
  place?: string;
  status: PageStatus;
  tries: readonly PageTry[];
}>;

export type PageReason = Readonly<{ kind: string; text: string; place?: string }>;

/** Two nodes and an index into `reasons`. */
export type PageEdge = readonly [first: number, next: number, reason: number];

export type PageMessage = Readonly<{ severity: string; code: string; summary: string; detail: string }>;

/** Steps are given by their index. */
export type PageCause = Readonly<{
  step: number;
  messages: readonly PageMessage[];
  blockers: readonly string[];
  advice: readonly string[];
  heldBack: readonly number[];
}>;

export type PageData = Readonly<{
  title: string;
  outcome: "planned" | "complete" | "failed";
  subtitle: string;
  /** The workspace, and each account and region. */
  where: readonly (readonly [label: string, text: string])[];
  figures: readonly (readonly [label: string, figure: string])[];
  messages: readonly PageMessage[];
  /** In order, each with what became of it. Empty for a run of one stack. */
  stacks: readonly (readonly [dir: string, outcome: string])[];
  /** The nodes are the steps, then the barriers. */
  steps: readonly PageStep[];
  barriers: readonly Readonly<{ label: string; passes: boolean }>[];
  reasons: readonly PageReason[];
  edges: readonly PageEdge[];
  dropped: readonly PageEdge[];
  /** The chain of steps that decided how long the run took, first to last. */
  criticalPath: readonly number[];
  causes: readonly PageCause[];
  stopped: readonly number[];
  kept: readonly string[];
  /** What the search for leftovers found, under headings. A row is a subject, and what is said of it. */
  leftovers: readonly Readonly<{ title: string; rows: readonly (readonly [string, string])[] }>[];
  nextCommand?: string;
  nextNote?: string;
}>;

// The only place that opens and closes a run's providers, ephemeral resources and state.
import type { StateSession } from "../backends/session.js";
import { ClientPool } from "../clients/pool.js";
import { Digests } from "../clients/scope/record.js";
import { usesStore } from "../config/tree.js";
import { ProviderFunctions } from "../evaluate/functions/provider-functions.js";
import type { EvalContext } from "../evaluate/resource-values.js";
import { RootVariables } from "../evaluate/root-variables.js";
import { Schemas } from "../evaluate/schemas.js";
import { RemoteStates } from "../plan/remote-secrets.js";
import { savedVariables } from "../plan/saved/convert.js";
import type { SavedPlan } from "../plan/saved/format.js";
import { Concurrency } from "../providers/concurrency.js";
import type { LogListener } from "../providers/plugin/debug-log.js";
import { ConfigGraph } from "../references/graph.js";
import { Secrets } from "../secrets/secrets.js";
import { unknownCreates, unknownOutcome } from "../state/unknown-creates.js";
import { openSession, remoteStateReader, type Access } from "./open-state.js";
import { prepareWhole } from "./prepare.js";
import type { Stack } from "./stack.js";

/** A stack with the means to evaluate it and to call its providers. */
export type Engine = Readonly<{ stack: Stack; context: EvalContext; pool: ClientPool; remoteStates: RemoteStates }>;

export type Run = Engine & Readonly<{ session: StateSession }>;

/** `saved` fixes the time, the variables and the scope that a plan was made with. */
export type RunTerms = Readonly<{ applies?: boolean; saved?: SavedPlan }>;

/** The caller must close it. */
export function openEngine(stack: Stack, { applies = false, saved }: RunTerms = {}): Engine {
  const { dir, dataDir, env, workspace, config, inputs, request } = stack;
  const { host, diagnostics, signal, parallelism, retryForMs, acceptScope, confirmScope, onEvent: emit } = request;
  const { clock, random } = host;
  const { secrets = new Secrets() } = stack;
  const remoteStates = new RemoteStates(remoteStateReader(stack), secrets, clock);
  const onLog: LogListener = (source, level, message) =>
    emit({ type: "provider-log", source, level, message: secrets.text(message) });
  const catalog = host.openCatalog({
    dir,
    dataDir,
    env,
    readRemoteState: remoteStates.read,
    onLog,
    usesStore: usesStore(config),
  });
  const shared = {
    graph: new ConfigGraph(config.root),
    variables: new RootVariables(inputs, request.ask, saved && savedVariables(saved)),
    secrets,
    diagnostics,
  };
  const context: EvalContext = {
    ...shared,
    config,
    schemas: new Schemas(catalog),
    functions: { dir, env, planTimestamp: saved?.timestamp ?? new Date().toISOString().replace(/\.\d+Z$/, "Z") },
    providerFunctions: new ProviderFunctions(catalog, stack, secrets),
    builtIns: { cwd: request.startedIn ?? dir, workspace, applying: applies },
  };
  const followState = request.followState || Boolean(saved?.followState);
  const policy = { retryForMs, applies, followState, acceptScope, confirmScope };
  const digests = new Digests(host.slowHash);
  const concurrency = new Concurrency({ parallelism, clock });
  const pool = new ClientPool({
    ...shared,
    catalog,
    concurrency,
    clock,
    random,
    dir,
    env,
    digests,
    policy,
    emit,
    signal,
  });
  return { stack, context, pool, remoteStates };
}

/** No provider and no ephemeral resource outlives the work. */
export async function withEngine<T>(stack: Stack, terms: RunTerms, work: (engine: Engine) => Promise<T>): Promise<T> {
  const engine = openEngine(stack, terms);
  try {
    return await work(engine);
  } finally {
    await engine.pool.close();
  }
}

/** State stays locked, and the providers run, for as long as the work does. Its result stands even if saving fails. */
export function withRun<T>(
  stack: Stack,
  access: Access,
  saved: SavedPlan | undefined,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { diagnostics, retryForMs } = stack.request;
  return withEngine(stack, { applies: access.state === "write", saved }, async (engine) => {
    if (access.config === "whole" && !saved) prepareWhole(engine);
    const destroys = access.config === "needed" && access.state === "write";
    const session = await openSession(stack, access, { retryForMs, quietOnCreates: destroys });
    try {
      return await work({ ...engine, session });
    } finally {
      diagnostics.addAll(await session.close());
      // However it ends, a destroy gives no all clear while an object may exist outside state.
      const unknown = destroys ? unknownCreates(session.state) : [];
      if (unknown.length > 0) diagnostics.add(unknownOutcome(unknown, "error"));
    }
  });
}

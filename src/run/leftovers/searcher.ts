// Searches for one stack's leftovers over the length of a command, and keeps the evidence in state.
import { objectKey } from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import type { RunEvent } from "../../apply/events.js";
import { fail } from "../../base/diagnostic.js";
import { ignoreErrors } from "../../base/errors.js";
import { getOrCreate, memoised } from "../../base/maps.js";
import type { Tags } from "../../clouds/leftovers.js";
import { leftoversOf } from "../../clouds/rules/leftovers.js";
import {
  connectionTo,
  Finder,
  NAMING_LIMIT_MS,
  SWEEP_LIMIT_MS,
  type Connection,
} from "../../inventory/leftovers/finder.js";
import type { Owner } from "../../inventory/leftovers/leads.js";
import { callerOf, placeOf } from "../../inventory/leftovers/place.js";
import type { Searched } from "../../inventory/leftovers/report.js";
import { nothingSearched, searchLeftovers, type Search } from "../../inventory/leftovers/search.js";
import { addSpared, outlivesObject, SPARED, traceKey, TRACES, type Trace } from "../../inventory/leftovers/traces.js";
import type { HeldElsewhere } from "../../inventory/leftovers/verdicts.js";
import type { Plan, SweepTerms } from "../../plan/plan.js";
import type { ProviderClients } from "../../prior/clients.js";
import { within } from "../../providers/within.js";
import { entriesOf, setEntries } from "../../state/sections.js";
import type { State } from "../../state/state.js";
import { addCreates, settleCreates, unknownCreates } from "../../state/unknown-creates.js";
import type { Run } from "../run.js";
import { objectsIn, sparedBy, tableOf, traceOfChange, tracesOfGone } from "./evidence.js";
import { callsService, configuredProviders, installed, needsTheStack, wentWithServer } from "./providers.js";
import { heldByOtherWorkspaces } from "./workspaces.js";

/** What one search is about, besides the evidence that state holds. */
export type Subject = Readonly<{
  clients: ProviderClients;
  state: State;
  /** The plan that is yet to be applied, or that has been. */
  plan?: Plan;
  isApplied?: boolean;
  sweep?: SweepTerms;
  /** For each call. Default: long for a sweep, and short otherwise. */
  limitMs?: number;
}>;

const NO_LISTS = "the provider offers no way to list its objects";

export class Searcher {
  /** The traces of this command, whose providers' sign-ins have been checked. Some are not fit to be stored. */
  private readonly fresh = new Map<string, Trace>();
  /** A provider's settings may come from objects that a later search no longer has. */
  private readonly connections = new Map<string, Promise<Connection>>();
  private elsewhere: Promise<HeldElsewhere> | undefined;
  private readonly proved = new Set<string>();
  private readonly places = new Map<string, Tags | undefined>();

  constructor(private readonly run: Run) {}

  async search(subject: Subject): Promise<Search> {
    const { clients, state, plan, isApplied, sweep } = subject;
    const planned = new Set(plan?.changes.map(({ key }) => key));
    const [owners, creates] = sweep?.tagsOnly ? [[], []] : [this.ownersIn(subject), unknownCreates(state)];
    const inState = [...state.objects.values()].flatMap(({ address, provider }) =>
      sweep?.tags && !sweep.tagsOnly && address.mode === "managed" ? provider : [],
    );
    const changed = plan?.changes.flatMap(({ action, provider }) => (action === "delete" ? provider : [])) ?? [];
    const tagged = sweep?.tags ? [...(await configuredProviders(clients)), ...inState, ...changed] : [];
    const known = [...owners.map(({ trace }) => trace.provider), ...creates.flatMap(({ provider }) => provider ?? [])];
    const involved = await installed(this.run, [...new Set([...known, ...changed, ...tagged])]);

    const [asked, unlisted] = [new Set<string>(), new Array<Searched>()];
    for (const address of involved) {
      const schema = await this.run.context.schemas.provider(address.source).catch(ignoreErrors);
      if (!callsService(address, schema) || (isApplied && (await wentWithServer(clients, address, state)))) continue;
      const provider = formatProvider(address);
      if (!schema || leftoversOf(address.source, schema).types.length > 0) asked.add(provider);
      else unlisted.push(nothingSearched(provider, NO_LISTS, false));
    }
    const canonical = (provider: ProviderAddress): ProviderAddress => ({
      ...provider,
      source: this.run.pool.context.catalog.canonical(provider.source),
    });
    const isAsked = (provider?: ProviderAddress): boolean =>
      !!provider && asked.has(formatProvider(canonical(provider)));
    const { limitMs = sweep ? SWEEP_LIMIT_MS : NAMING_LIMIT_MS } = subject;
    const found = await searchLeftovers({
      connect: (provider) => this.connect(clients, canonical(provider), limitMs),
      isProved: (provider) => this.proved.has(formatProvider(canonical(provider))),
      providers: involved.filter(isAsked),
      owners: owners.filter(({ trace }) => isAsked(trace.provider)),
      creates: creates.filter(({ provider }) => isAsked(provider)),
      heldElsewhere: () => (this.elsewhere ??= heldByOtherWorkspaces(this.run.stack)),
      typed: sweep?.tags && { tags: sweep.tags, providers: (await installed(this.run, tagged)).filter(isAsked) },
      spared: [...entriesOf(state, SPARED).values(), ...(plan ? sparedBy(plan) : [])],
      inState: () => objectsIn(state, plan),
      staying: () =>
        objectsIn(state, plan).filter(({ record }) => !planned.has(objectKey(record.address, record.deposed))),
      limitMs,
      redact: (text) => this.run.context.secrets.text(text),
    });
    return { ...found, searches: [...found.searches, ...unlisted] };
  }

  /**
   * Gives a listener for the plan's run. What must be spared is stored before the first step, and a trace only after
   * its delete, so that a run which dies leaves too little evidence and never too much.
   */
  recorder(plan: Plan, clients: ProviderClients): (event: RunEvent) => void {
    const keepsTraces = plan.mode === "destroy";
    return (event) => {
      if (event.type === "run-start") {
        this.run.session.record(addSpared(sparedBy(plan)));
        if (!keepsTraces) return;
        for (const provider of new Set(plan.changes.map((change) => change.provider))) {
          if (tableOf(plan, provider)) this.askPlace(clients, provider);
        }
        for (const trace of tracesOfGone(plan)) this.keep(plan, trace);
      } else if (event.type === "step-done" && event.step.kind === "delete" && keepsTraces) {
        const { change } = event.step;
        const trace = traceOfChange(plan, change);
        if (trace) this.keep(plan, { ...trace, vanished: event.gone || undefined });
        if (change.leftover) this.settle(change.leftover.creates);
      }
    };
  }

  /** Stores what a search has shown. Evidence that is clear stays until the stack has been destroyed once more. */
  conclude({ places, cleared, absent, placed }: Search): void {
    const { session } = this.run;
    const stored = entriesOf(session.state, TRACES);
    const located = [...this.fresh].flatMap(([key, trace]) => {
      const place = trace.place ?? places.get(formatProvider(trace.provider));
      return stored.has(key) && !trace.place ? [[key, { ...trace, place }] as const] : [];
    });
    const old = this.fresh.size > 0 ? [...cleared].filter(({ isStored }) => isStored) : [];
    session.record(setEntries(TRACES, [...located, ...old.map(({ trace }) => [traceKey(trace), undefined] as const)]));
    session.record(addCreates(placed));
    this.settle(absent.map(({ key }) => key));
  }

  private settle(keys: readonly string[]): void {
    if (keys.length > 0) this.run.session.record(settleCreates(keys.map((key) => ({ key }))));
  }

  private keep(plan: Plan, made: Trace): void {
    const table = tableOf(plan, made.provider);
    if (!table || !outlivesObject(made, table)) return;
    const trace = { ...made, place: this.places.get(formatProvider(made.provider)) };
    const key = traceKey(trace);
    this.fresh.set(key, trace);
    if (!needsTheStack(this.run.context, trace.provider)) this.run.session.record(setEntries(TRACES, [[key, trace]]));
  }

  /** Asked beside the first deletes, so that a trace says where it is from even if the run dies. */
  private askPlace(clients: ProviderClients, provider: ProviderAddress): void {
    const key = formatProvider(provider);
    if (this.places.has(key)) return;
    this.places.set(key, undefined);
    this.connect(clients, provider, NAMING_LIMIT_MS)
      .then((connection) => new Finder(connection, NAMING_LIMIT_MS))
      .then((finder) => Promise.all([placeOf(finder), callerOf(finder)]))
      .then(([place]) => this.places.set(key, place))
      // The search at the end asks again, and reports what goes wrong.
      .catch(() => undefined);
  }

  private connect(clients: ProviderClients, provider: ProviderAddress, limitMs: number): Promise<Connection> {
    const key = formatProvider(provider);
    const open = async (): Promise<Connection> => {
      const client = await clients.before(provider);
      const hasObjects = clients.objects(provider).some(({ address }) => address.mode === "managed");
      const connection = await connectionTo(client);
      if (hasObjects && (await client.isProved())) this.proved.add(key);
      return connection;
    };
    return getOrCreate(this.connections, key, async () => {
      const connection = await within(limitMs, open(), this.run.pool.context.clock);
      return connection ?? fail("unreachable", "Provider cannot reach its endpoint", `${key} did not sign in.`);
    });
  }

  private ownersIn({ state, plan, isApplied }: Subject): Owner[] {
    const owners = new Map<string, Owner>();
    for (const [key, trace] of entriesOf(state, TRACES)) owners.set(key, { trace, status: "deleted", isStored: true });
    const gone = plan && !isApplied ? tracesOfGone(plan) : [];
    for (const trace of [...this.fresh.values(), ...gone]) {
      owners.set(traceKey(trace), { trace, status: "deleted", isStored: false });
    }
    const status = isApplied ? "surviving" : "going";
    for (const change of plan?.changes ?? []) {
      const trace = plan && state.objects.has(change.key) ? traceOfChange(plan, change) : undefined;
      if (trace) owners.set(traceKey(trace), { trace, status, key: change.key, isStored: false });
    }
    return [...owners.values()];
  }
}

/** One for each run, whatever number of plans it makes. */
export const searcherOf = memoised((run: Run) => new Searcher(run));

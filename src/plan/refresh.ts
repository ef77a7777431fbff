// Brings each record up to the provider's schema, and asks the provider what has become of its object.
import { shortSource, type ProviderAddress } from "../addresses/provider.js";
import { identityConflict } from "../clouds/knowledge.js";
import { DiagnosticError, problem, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { RemoteObject, ResourceSchema } from "../providers/provider.js";
import { keyOf, type StoredObject } from "../state/state.js";
import { identical } from "../values/equality.js";
import { unknownAsNull } from "../values/inspect.js";
import { pathsEqual } from "../values/path.js";
import type { Path, Value } from "../values/value.js";
import type { ProviderAccess } from "./access/access.js";
import type { Connection } from "./access/connection.js";
import { providerMeta } from "./access/meta.js";
import { Expired, Unreachable, type Subject } from "./access/replies.js";
import { describeUnproved } from "./access/scope-messages.js";
import { providerDeclaration, providerFor } from "./access/settings.js";
import { announce } from "./activity.js";
import type { RunContext } from "./context.js";
import { faultsOf } from "./faults.js";
import { remember } from "./remember.js";
import { declarationOf, type StateIndex } from "./state-index.js";
import { recordOf, resourceSchema, storedValue, withSensitivity } from "./stored-values.js";

/** What is known of an object before any change. Values carry their marks. */
export type Prior = Readonly<{
  /** The record to keep, which for an object that is gone is the last one. */
  object: StoredObject;
  schema: ResourceSchema;
  /** As state had it. */
  recorded: Value;
  /** As it is now; null when it is gone. */
  value: Value;
  /** The provider could not be reached, so `value` is only what state had. */
  unreachable?: Unreachable;
}>;

export function describeConflict({ secrets }: RunContext, key: string, conflict: string): Diagnostic {
  const detail =
    `The provider found an object by the name of ${key}, but it is not the one in state: ${secrets.text(conflict)}\n\n` +
    "The sign-in may be wrong, or someone made the object anew. In that case, use `rewild state rm` and import it.";
  return { ...problem("Another object has this name", detail), address: key };
}

function samePaths(a: readonly Path[], b: readonly Path[]): boolean {
  return a.length === b.length && a.every((path, index) => pathsEqual(path, b[index] ?? []));
}

export class Refresher {
  readonly #priors = new Map<StoredObject, Promise<Prior>>();
  /** The results so far, by key. */
  readonly results = new Map<string, Prior>();

  /** `movedFrom` gives the type that an object had before a `moved` block. */
  constructor(
    private readonly context: RunContext,
    private readonly index: StateIndex,
    private readonly access: ProviderAccess,
    private readonly reads: boolean,
    private readonly movedFrom: (key: string) => string | undefined,
  ) {}

  refresh(object: StoredObject): Promise<Prior> {
    return remember(this.#priors, object, async () => {
      const key = keyOf(object);
      const prior = await this.#refresh(object, key);
      this.results.set(key, prior);
      return prior;
    });
  }

  /** The record as it stands, without a call. */
  async recorded(object: StoredObject): Promise<Prior> {
    const provider = this.index.providerOf(object);
    const schema = await resourceSchema(this.context, provider.source, object.address);
    const value = storedValue(object, schema);
    this.context.secrets.learn(value);
    return { object: { ...object, provider }, schema, recorded: value, value };
  }

  async #refresh(object: StoredObject, key: string, mayRenew = true): Promise<Prior> {
    const { context } = this;
    const declared = declarationOf(context, object.address);
    const provider = await this.#providerOf(object);
    const { type, mode } = object.address;
    const range = declared?.resource.range;
    const schema = await resourceSchema(context, provider.source, { mode, type, range });
    let used: Connection | undefined;
    try {
      const connection = (used = await this.access.before(provider));
      await connection.process();
      if (provider.key !== this.index.providerOf(object).key) await connection.confirm([object]);
      const meta = declared?.module.module.providerMeta.size ? await this.#metaOf(object, provider) : undefined;
      return await context.concurrency.run(connection.lane, { sort: type }, () =>
        this.#read(connection, object, schema, { address: key, range }, meta),
      );
    } catch (error) {
      if (error instanceof Expired && used && mayRenew) {
        this.access.renew(used);
        return this.#refresh(object, key, false);
      }
      if (!(error instanceof Unreachable)) throw error;
      return { ...(await this.recorded(object)), unreachable: error };
    }
  }

  /** With `for_each` on the provider, today's key counts while the instance is configured, and state's after that. */
  async #providerOf(object: StoredObject): Promise<ProviderAddress> {
    const known = this.index.providerOf(object);
    if (known.alias === undefined || !providerDeclaration(this.context, known)?.block.forEach) return known;
    const declared = declarationOf(this.context, object.address);
    if (!declared) return known;
    try {
      const module = await this.access.prior.root().descend(object.address.module);
      const instance = (await module?.instancesByKey(declared.resource.repetition))?.get(object.address.key);
      return module && instance ? await providerFor(module, declared.resource, instance) : known;
    } catch (error) {
      faultsOf(error);
      return known;
    }
  }

  async #metaOf(object: StoredObject, { source }: ProviderAddress): Promise<Value | undefined> {
    const module = await this.access.prior
      .root()
      .descend(object.address.module)
      .catch(() => undefined);
    return module && providerMeta(module, source);
  }

  async #upgrade(connection: Connection, object: StoredObject, subject: Subject): Promise<RemoteObject> {
    const { type } = object.address;
    const formerType = this.movedFrom(keyOf(object));
    const { source } = object.provider;
    if (
      formerType !== undefined &&
      (formerType !== type || shortSource(source) !== shortSource(connection.address.source))
    ) {
      return connection.ask(subject, (provider) => provider.move({ source, type: formerType, object }, type));
    }
    return connection.ask(subject, (provider) => provider.upgrade(type, object));
  }

  async #read(
    connection: Connection,
    object: StoredObject,
    schema: ResourceSchema,
    subject: Subject,
    meta?: Value,
  ): Promise<Prior> {
    const { context } = this;
    const { type } = object.address;
    const key = keyOf(object);
    let current = await this.#upgrade(connection, object, subject).catch((error: unknown) => {
      context.secrets.learn(storedValue(object, schema));
      throw error;
    });
    if (current.value.kind === "null") {
      const detail = `${connection.lane} gave nothing for this object's record. This is a bug in the provider.`;
      throw new DiagnosticError([{ ...problem("Provider produced null object", detail), ...subject }]);
    }
    const upgraded = { ...current, private: current.private ?? object.private };
    const recorded = withSensitivity(upgraded.value, object.sensitivePaths, schema);
    context.secrets.learn(recorded);
    current = upgraded;
    let value = recorded;

    // Without proof of the scope, only finding the object shows that a delete would go to the right place.
    if (this.reads || connection.unproved !== undefined) {
      const done = announce(context, "refresh", object, recorded);
      const read = await connection.ask(subject, (provider) => provider.read(type, upgraded, meta));
      connection.answered();
      done();
      if (read.value.kind === "null") {
        if (connection.unproved !== undefined)
          throw new DiagnosticError([describeUnproved(connection.address, key, connection.unproved)]);
        value = read.value;
      } else {
        current = { value: read.value, private: read.private, identity: read.identity ?? upgraded.identity };
        if (!identical(read.value, upgraded.value)) {
          value = withSensitivity(unknownAsNull(read.value), object.sensitivePaths, schema);
          context.secrets.learn(value);
          const conflict = identityConflict(connection.address.source, type, recorded, value);
          if (conflict !== undefined) throw new DiagnosticError([describeConflict(context, key, conflict)]);
        }
      }
    }
    const record = recordOf({ ...current, value: value.kind === "null" ? recorded : value }, schema);
    // Equal text is kept once, which counts in a state of a hundred thousand objects.
    const attributes = record.attributes === object.attributes ? object.attributes : record.attributes;
    const sensitivePaths = samePaths(record.sensitivePaths, object.sensitivePaths)
      ? object.sensitivePaths
      : record.sensitivePaths;
    return {
      object: { ...object, ...record, attributes, sensitivePaths, provider: connection.address },
      schema,
      recorded,
      value,
    };
  }
}

// What really exists, whatever state says.

/** An object's attributes as plain data. */
export type Values = Record<string, unknown> & { id?: string; name?: string; uid?: string; holds?: string[] };

export type LiveObject = Readonly<{
  /** The account or the server that it is in. */
  place: string;
  type: string;
  /** With `id`, by which a provider finds it in its place, and `uid`, which no other object ever has. */
  values: Values;
  /** Made by someone else, so that no run may delete it. */
  foreign?: boolean;
}>;

/** Thrown by a kind, a data source or a fault, to answer with an error. */
export class CloudError extends Error {
  /** `values` is the object that the failed call leaves. `lost` means that no answer came. */
  constructor(
    text: string,
    readonly outcome: { values?: Values; lost?: boolean } = {},
  ) {
    super(text);
  }
}

const keyOf = (place: string, type: string, id: string) => `${place} ${type} ${id}`;

export class MemoryCloud {
  private objects = new Map<string, LiveObject>();
  private sorted: LiveObject[] | undefined;
  private generations = new Map<string, number>();
  /** What providers have deleted, also by deleting what it was in. */
  deleted: LiveObject[] = [];
  onChange = () => {};

  clone(): MemoryCloud {
    const { objects, generations, deleted } = this;
    const copy = { objects: new Map(objects), generations: new Map(generations), deleted: [...deleted] };
    return Object.assign(new MemoryCloud(), copy);
  }

  /** In an order that does not depend on the order of calls. */
  all(): LiveObject[] {
    return [...(this.sorted ??= [...this.objects.keys()].sort().map((key) => this.objects.get(key)!))];
  }

  names(): string[] {
    return this.all()
      .map(({ values }) => values.name)
      .sort();
  }

  named(name: string): LiveObject | undefined {
    return this.all().find(({ values }) => values.name === name);
  }

  find(place: string, type: string, id: string): LiveObject | undefined {
    return this.objects.get(keyOf(place, type, id));
  }

  /** Counted for each name, so that it does not depend on the order of calls. */
  newUid(place: string, name: string): string {
    const generation = (this.generations.get(`${place}/${name}`) ?? 0) + 1;
    this.generations.set(`${place}/${name}`, generation);
    return `${place}/${name}.${generation}`;
  }

  put(object: LiveObject): LiveObject {
    this.objects.set(keyOf(object.place, object.type, object.values.id), object);
    this.sorted = undefined;
    this.onChange();
    return object;
  }

  /** Removes an object with all that is inside it or served by it, and gives them. On its own, that is drift. */
  remove(object: LiveObject): LiveObject[] {
    const { id, endpoint } = object.values;
    this.objects.delete(keyOf(object.place, object.type, id));
    this.sorted = undefined;
    const isInside = ({ place, values }: LiveObject) =>
      (place === object.place && values.parent === id) || (object.type === "sim_server" && place === endpoint);
    return [object, ...this.all().flatMap((other) => (isInside(other) ? this.remove(other) : []))];
  }

  /** As `remove`, by a provider's call. */
  delete(object: LiveObject): void {
    this.deleted.push(...this.remove(object));
    this.onChange();
  }
}

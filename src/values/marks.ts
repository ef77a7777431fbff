import { mapChildren, stepTo } from "./inspect.js";
import { childAt } from "./path.js";
import { isMapping, isSequence, type Marks, type Path, type Value } from "./value.js";

/** Adds marks. */
export function withMarks<T extends Value>(value: T, marks: Marks): T {
  return (value.marks | marks) === value.marks ? value : { ...value, marks: value.marks | marks };
}

/** The marks of a value and of all inside it. */
export function deepMarks(value: Value): Marks {
  let { marks } = value;
  if (value.kind === "list" || value.kind === "tuple") for (const item of value.items) marks |= deepMarks(item);
  else if (isMapping(value)) for (const entry of value.entries.values()) marks |= deepMarks(entry);
  return marks;
}

export function unmark<T extends Value>(value: T): T {
  return value.marks === 0 ? value : { ...value, marks: 0 };
}

export function withoutMarksDeep(value: Value, marks: Marks): Value {
  const strip = (part: Value): Value => {
    const inner = part.kind === "set" ? part : mapChildren(part, strip);
    return (inner.marks & marks) === 0 ? inner : { ...inner, marks: inner.marks & ~marks };
  };
  return (deepMarks(value) & marks) === 0 ? value : strip(value);
}

export const unmarkDeep = (value: Value): Value => withoutMarksDeep(value, ~0);

/** Where the mark is, outer values first. */
export function markedPaths(value: Value, mark: Marks): Path[] {
  const found: Path[] = [];
  const search = (part: Value, path: Path): void => {
    if (part.marks & mark) found.push(path);
    if (!isSequence(part) && !isMapping(part)) return;
    for (const [key, child] of isSequence(part) ? part.items.entries() : part.entries) {
      if (deepMarks(child) & mark) search(child, [...path, stepTo(part, child, key)]);
    }
  };
  if (deepMarks(value) & mark) search(value, []);
  return found;
}

function markFrom(value: Value, paths: readonly Path[], depth: number, mark: Marks): Value {
  const byKey = new Map<string | number, Path[]>();
  let here = 0;
  for (const path of paths) {
    const step = path[depth];
    if (step === undefined) here = mark;
    else if (value.kind === "set") here |= childAt(value, step) ? mark : 0;
    else {
      const key = typeof step === "string" ? step : "value" in step.key && step.key.value;
      if (typeof key !== "string" && typeof key !== "number") continue;
      const group = byKey.get(key);
      if (group) group.push(path);
      else byKey.set(key, [path]);
    }
  }
  if (byKey.size === 0) return withMarks(value, here);
  const marked = mapChildren(value, (child, key) => {
    const group = byKey.get(key);
    return group ? markFrom(child, group, depth + 1, mark) : child;
  });
  return withMarks(marked, here);
}

/** Paths that lead nowhere are ignored. One that leads into a set marks the set. */
export function markPaths(value: Value, paths: readonly Path[], mark: Marks): Value {
  return paths.length === 0 ? value : markFrom(value, paths, 0, mark);
}

import { append } from "../base/maps.js";
import { keyedChildren, mapChildren, stepTo } from "./inspect.js";
import { positionOf } from "./path.js";
import { onceIfLarge, summaryOf } from "./summary.js";
import { isContainer, type Marks, type Path, type Value } from "./value.js";

/** Adds marks. */
export function withMarks<T extends Value>(value: T, marks: Marks): T {
  return (value.marks | marks) === value.marks ? value : { ...value, marks: value.marks | marks };
}

/** The marks of a value and of all inside it. */
export function deepMarks(value: Value): Marks {
  return isContainer(value) ? value.marks | summaryOf(value).marks : value.marks;
}

export function unmark<T extends Value>(value: T): T {
  return value.marks === 0 ? value : { ...value, marks: 0 };
}

const strip = (part: Value): Value => unmark(part.kind === "set" ? part : mapChildren(part, unmarkDeep));
const stripOnce = onceIfLarge(strip);

export function unmarkDeep(value: Value): Value {
  return deepMarks(value) === 0 ? value : stripOnce(value, value.type);
}

/** Where the mark is, outer values first. */
export function markedPaths(value: Value, mark: Marks): Path[] {
  const found: Path[] = [];
  const search = (part: Value, path: Path): void => {
    if (part.marks & mark) found.push(path);
    if (!isContainer(part)) return;
    for (const [key, child] of keyedChildren(part)) {
      if (deepMarks(child) & mark) search(child, [...path, stepTo(part, child, key)]);
    }
  };
  if (deepMarks(value) & mark) search(value, []);
  return found;
}

/** The first `depth` steps of each path have led to `value`. */
function markFrom(value: Value, paths: readonly Path[], depth: number, mark: Marks): Value {
  const byKey = new Map<string | number, Path[]>();
  let here = 0;
  for (const path of paths) {
    const step = path[depth];
    if (step === undefined || value.kind === "set") here = mark;
    else {
      const key = positionOf(step);
      if (key !== undefined) append(byKey, key, path);
    }
  }
  if (byKey.size === 0) return withMarks(value, here);
  const marked = mapChildren(value, (child, key) => {
    const group = byKey.get(key);
    return group ? markFrom(child, group, depth + 1, mark) : child;
  });
  return withMarks(marked, here);
}

/** Paths that lead nowhere are ignored. Any that goes on into a set marks the set. */
export function markPaths(value: Value, paths: readonly Path[], mark: Marks): Value {
  return paths.length === 0 ? value : markFrom(value, paths, 0, mark);
}

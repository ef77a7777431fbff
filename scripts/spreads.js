// V8 11, in Node 20, gives every result of `{ ...old, added }` a hidden class of its own. Making one is ten times as
// slow, and so is much of the code that reads it. Only a spread in first place does that, so one of nothing goes before.
import { parseAst } from "rollup/parseAst";

/**
 * Adds where each object literal opens that starts with a spread and goes on.
 * @type {(node: unknown, found: number[]) => number[]}
 */
function findSpreads(node, found) {
  if (typeof node !== "object" || node === null) return found;
  const { type, properties, start } = /** @type {{ type?: string, properties: { type: string }[], start: number }} */ (
    node
  );
  if (type === "ObjectExpression" && properties.length > 1 && properties[0]?.type === "SpreadElement")
    found.push(start + 1);
  for (const child of Object.values(node)) findSpreads(child, found);
  return found;
}

/**
 * Gives a script or module that means the same.
 * @param {string} code
 */
export function withQuickSpreads(code) {
  const cuts = [0, ...findSpreads(parseAst(code), []).sort((a, b) => a - b)];
  return cuts.map((cut, index) => code.slice(cut, cuts[index + 1])).join("...null,");
}

// What the docs point at exists: links, trials and npm scripts.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { codes, pages, readPage, ROOT } from "./pages.js";

const trials = readdirSync(join(ROOT, "test/trials/cases"));
const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const kinds = new Set(trials.map((name) => name.split("-")[0]));
const TRIAL = new RegExp(`(?<![\\w.=-])(?:${[...kinds].join("|")})-[a-z0-9-]*`, "g");

const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1] ?? match[0]);

/** As GitHub makes them. */
const anchorsOf = (name: string) =>
  found(readPage(name).prose, /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

function resolves(page: string, link: string) {
  const [path, anchor] = link.split("#");
  const target = path === "" ? page : join(dirname(page), path);
  if (!existsSync(join(ROOT, target))) return false;
  return !anchor || !target.endsWith(".md") || anchorsOf(target).includes(anchor);
}

test.each(pages)("all that $name points at exists", ({ name, text, prose, commands }) => {
  const links = found(prose.replace(/`[^`\n]*`/g, ""), /\]\((?!\w+:)([^)\s]+)\)/g);
  const spans = found(prose, /`([^`\n]+)`/g);
  const naming = [
    ...[...commands, ...spans].filter((line) => /trials\/(?:run|cases)|npm test/.test(line)),
    // A whole name has three words or more, which tells it from other words with a hyphen. Error codes look the same.
    ...spans.filter((span) => /^\w+(?:-\w+){2,}$/.test(span) && !codes.includes(span)),
  ];
  expect({
    links: links.filter((link) => !resolves(name, link)),
    trials: found(naming.join("\n"), TRIAL).filter((start) => !trials.some((trial) => trial.startsWith(start))),
    scripts: found(text, /\bnpm run ([\w:-]+)/g).filter((script) => !Object.hasOwn(scripts, script)),
  }).toEqual({ links: [], trials: [], scripts: [] });
});

test("the index links to every page", () => {
  const listed = found(readPage("docs/README.md").prose, /\]\(([^)#]+)/g).map((link) => join("docs", link));
  const unlisted = pages.map(({ name }) => name).filter((name) => name.startsWith("docs/") && !listed.includes(name));
  expect(unlisted).toEqual(["docs/README.md"]);
});

// The tutorial's commands run against moto, and print the lines that the page and the README show.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchStacks } from "../cli/support.js";
import { freePort, servers } from "../support/servers.js";
import { rewild, tool } from "../support/tools.js";
import { readPage } from "./pages.js";

const running = servers();
const makeStack = scratchStacks();

/** Ids and durations differ between runs. */
const linesOf = (text: string) =>
  text
    .replace(/-[0-9a-f]{8,}/g, "-ID")
    .replace(/after \d+s/g, "after Ns")
    .split("\n")
    .filter((line) => line !== "");

function transcriptOf({ blocks }: ReturnType<typeof readPage>) {
  return blocks
    .filter(({ language }) => language === "console")
    .flatMap(({ body }) => body.replaceAll("\\\n", " ").split(/^\$ /m).slice(1))
    .map((entry) => {
      const [command, ...output] = entry.split("\n");
      return { command, shown: linesOf(output.join("\n")) };
    });
}

test("the tutorial ends with nothing left", async () => {
  const page = readPage("docs/tutorial.md");
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  await running.start(tool("moto_server"), ["--port", `${port}`], () => fetch(`${endpoint}/moto-api/`));

  const stack = makeStack({
    "main.tf": page.blocks.find(({ language }) => language === "hcl")!.body,
    ".bin/rewild": `#!/bin/sh\nexec "${process.execPath}" "${rewild}" "$@"\n`,
  });
  chmodSync(join(stack.dir, ".bin/rewild"), 0o755);
  const env = { PATH: `${join(stack.dir, ".bin")}:${stack.env.PATH}`, TF_INPUT: "1" };
  const [, portOnPage] = /moto_server --port (\d+)/.exec(page.text)!;
  const settings = page.commands.filter((line) => line.startsWith("export ")).join("\n");
  const prelude = `${settings.replace(`:${portOnPage}`, `:${port}`)}\nexec 2>&1\n`;

  const printed = new Map<string, string[]>();
  for (const { command, shown } of transcriptOf(page)) {
    const { code, out } = stack.run("bash", ["-c", prelude + command], { env, input: "yes\n" });
    printed.set(command, linesOf(out));
    expect(linesOf(out), out).toEqual(expect.arrayContaining(shown));
    expect(code, out).toBe(shown.some((line) => /^(Error:|Destroy incomplete)/.test(line)) ? 1 : 0);
  }
  expect(stack.rewild(["state", "list"]).out).toBe("");

  const inReadme = transcriptOf(readPage("README.md"));
  expect(inReadme).not.toEqual([]);
  for (const { command, shown } of inReadme) expect(printed.get(command)).toEqual(expect.arrayContaining(shown));
});

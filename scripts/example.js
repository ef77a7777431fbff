// Builds the stack in examples/shop and tears it down, in a temporary copy.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildIfStale, installIfStale, root, run } from "./checkout.js";

installIfStale();
buildIfStale();

const dir = mkdtempSync(join(tmpdir(), "rewild-example-"));
process.on("exit", () => rmSync(dir, { recursive: true, force: true }));
cpSync(join(root, "examples/shop"), dir, { recursive: true });

/** @param {string[]} words */
function rewild(words, { quiet = false } = {}) {
  console.log(`\n$ rewild ${words.join(" ")}${quiet ? " > /dev/null" : ""}`);
  const stdout = quiet ? "ignore" : "inherit";
  run(process.execPath, [join(root, "bin/rewild.js"), ...words], { cwd: dir, stdio: ["inherit", stdout, "inherit"] });
}

rewild(["apply", "-auto-approve", "-var", "release=v42"], { quiet: true });
rewild(["state", "list"]);
rewild(["why", "terraform_data.database"]);
rewild(["destroy", "-auto-approve"]);

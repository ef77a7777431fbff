// A bare `rewild version`, which wrappers run before every command. It is bundled apart, and opens no stream.
import { writeSync } from "node:fs";
import { messageOf } from "../base/diagnostic.js";
import { versionText } from "./version-text.js";

versionText(".", "text")
  .then((text) => writeSync(1, text))
  .catch((error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    process.stderr.write(`Error: Cannot write to standard output\n\n${messageOf(error)}\n`);
    process.exitCode = 1;
  });

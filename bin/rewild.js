#!/usr/bin/env node
// CommonJS, because Node starts it sooner than an ES module.
"use strict";
const { argv, env } = process;
const dist = `${__dirname}/../dist`;

if (!require("node:fs").existsSync(`${dist}/cli.cjs`)) {
  console.error("rewild is not built. In its checkout, run: npm ci && npm run build");
  process.exitCode = 1;
} else if (argv.length === 3 && /^-{0,2}version$/.test(argv[2]) && !env.TF_CLI_ARGS && !env.TF_CLI_ARGS_version) {
  require(`${dist}/version.cjs`);
} else {
  require("./cached-start.js");
}

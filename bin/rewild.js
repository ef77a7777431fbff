#!/usr/bin/env node
// CommonJS, because Node starts it sooner than an ES module.
require("../dist/cli.cjs");

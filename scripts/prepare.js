// npm runs this before it packs the checkout, which is also how it installs from a git URL.
import { buildIfStale, installIfStale, root } from "./checkout.js";

const { npm_command: command, npm_config_local_prefix: project, _PACOTE_NO_PREPARE_: gitUrl } = process.env;
const isGlobal = process.env.npm_config_global === "true";

// npm prepares its clone with a second install, which inherits --global and replaces the package by a link to the clone.
if (gitUrl && isGlobal) {
  console.error(`npm cannot build a git URL in a global install. Pack it first:
  npm install --global "./$(npm pack --silent GIT-URL)"`);
  process.exit(1);
}

// It also runs this after installing the checkout's own dependencies, when nobody has asked for a build.
const ownDependencies = (command === "ci" || command === "install") && project === root && !isGlobal;

if (!ownDependencies) {
  installIfStale();
  buildIfStale();
}

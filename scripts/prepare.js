// npm runs this before it packs the checkout, which is also how it installs from a git URL.
import { buildIfStale, installIfStale, root } from "./checkout.js";

// It also runs it after installing the checkout's own dependencies, when nobody has asked for a build.
const { npm_command: command, npm_config_local_prefix: project, npm_config_global: global } = process.env;
const ownDependencies = (command === "ci" || command === "install") && project === root && global !== "true";

if (!ownDependencies) {
  installIfStale();
  buildIfStale();
}

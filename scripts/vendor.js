// Bundles the packages that few runs need into dist/vendor/, which the command line and the library share.
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { manifest, root } from "./checkout.js";

/** @import { Metafile, Plugin } from "esbuild" */

/** These go into the main bundles, since they are small or most runs need them. */
const INLINE = ["agent-base", "fastpriorityqueue", "log-update", "protobufjs/minimal.js"];

/** Each file's packages. Those that share much code, or pass objects to each other, share a file. */
const FILES = {
  aws: [
    "@aws-sdk/client-dynamodb",
    "@aws-sdk/client-kms",
    "@aws-sdk/client-s3",
    "@aws-sdk/client-sts",
    "@aws-sdk/credential-providers",
    "@smithy/core/config",
  ],
  azure: ["@azure/identity", "@azure/storage-blob"],
  bcrypt: ["bcryptjs"],
  bzip2: ["unbzip2-stream"],
  charsets: ["iconv-lite"],
  diff: ["diff"],
  forge: ["node-forge"],
  google: ["@google-cloud/storage", "google-auth-library"],
  kubernetes: ["@kubernetes/client-node"],
  pg: ["pg"],
  proxies: ["http-proxy-agent", "https-proxy-agent", "socks", "socks-proxy-agent"],
  regex: ["re2js"],
  ssh: ["ssh2"],
  tar: ["tar"],
  xz: ["xz-decompress"],
  yaml: ["yaml"],
  zip: ["yauzl"],
  zstd: ["fzstd"],
};

const FILE_OF = new Map(Object.entries(FILES).flatMap(([file, names]) => names.map((name) => [name, `${file}.cjs`])));

/** Optional helpers that their packages do without. Whether a checkout happens to have one must not change the bundle. */
const LEFT_OUT = /^(bufferutil|cpu-features|encoding|pg-native|supports-color|utf-8-validate)$|\.node$/;

/** With this set, the AWS SDK does not warn rewild's users about its own future releases. */
export const AWS_QUIET = "process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED";

/** @type {Plugin} */
const leaveOut = {
  name: "leave-out",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: LEFT_OUT }, ({ path }) => ({ path, namespace: "left-out" }));
    onLoad({ filter: /./, namespace: "left-out" }, ({ path }) => ({
      contents: `throw new Error(${JSON.stringify(`${path} is not part of rewild.`)});`,
    }));
  },
};

/** @type {(outdir: string, file: string, names: string[]) => Promise<Metafile>} */
async function buildFile(outdir, file, names) {
  // Getters, so that a package is set up only when it is asked for.
  const getters = names.map((name) => `get "${name}"() { return require("${name}"); }`);
  const { metafile } = await build({
    absWorkingDir: root,
    stdin: { contents: `module.exports = { ${getters.join(", ")} };`, resolveDir: root },
    outfile: join(outdir, `${file}.cjs`),
    bundle: true,
    platform: "node",
    target: "node20",
    // The files that Node itself would load, and not those meant for bundlers.
    conditions: [],
    tsconfigRaw: {},
    supported: { "dynamic-import": false },
    minify: true,
    // Some packages know a class by its name.
    keepNames: true,
    lineLimit: 200,
    define: { [AWS_QUIET]: '"true"', "import.meta.url": "__fileUrl" },
    banner: { js: 'const __fileUrl=require("node:url").pathToFileURL(__filename).href;' },
    legalComments: "none",
    plugins: [leaveOut],
    metafile: true,
    logLevel: "warning",
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  const loose = imports.flatMap(({ path }) => (isBuiltin(path) ? [] : path)).join(", ");
  if (loose) throw new Error(`vendor/${file}.cjs would look for ${loose} when it runs. See LEFT_OUT.`);
  return metafile;
}

/** @param {string} outdir */
export const buildVendor = (outdir) =>
  Promise.all(Object.entries(FILES).map(([file, names]) => buildFile(outdir, file, names)));

/**
 * The constant that src/base/packages.ts declares.
 * @param {string} folder The way to dist/vendor/ from the bundle.
 */
export const defineVendorFiles = (folder) => ({
  VENDOR_FILES: JSON.stringify(Object.fromEntries([...FILE_OF].map(([name, file]) => [name, `${folder}/${file}`]))),
});

const LOADER = "./src/base/packages.ts";

/** @param {string} name */
export const commonJsStub = (name) => `module.exports = require("${LOADER}").requirePackage("${name}");`;

/**
 * Split ES modules must name their exports, so the package is loaded from `outdir` to learn them.
 * @param {string} outdir
 * @returns {(name: string) => string}
 */
export const moduleStub = (outdir) => (name) => {
  const loaded = createRequire(import.meta.url)(join(outdir, FILE_OF.get(name) ?? ""))[name];
  const keys = Object.keys(loaded).filter((key) => key !== "default" && /^[\w$]+$/.test(key));
  return `import { requirePackage } from "${LOADER}";
    const loaded = requirePackage("${name}");
    const { ${keys.map((key) => `${key}: _${key}`).join(", ")} } = loaded;
    export { loaded as default, ${keys.map((key) => `_${key} as ${key}`).join(", ")} };`;
};

/**
 * Decides where each package that src/ imports comes from.
 * @param {(name: string) => string} [stub] The module that stands for a vendored package. Without it, they stay in node_modules.
 * @returns {Plugin}
 */
export const placePackages = (stub) => ({
  name: "place-packages",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[^.]/ }, ({ path, importer }) => {
      if (!importer.startsWith(join(root, "src")) || isBuiltin(path) || INLINE.includes(path)) return undefined;
      if (FILE_OF.has(path)) return stub ? { path, namespace: "vendor" } : { external: true };
      if (path in manifest.dependencies) return { external: true };
      return { errors: [{ text: `Add "${path}" to FILES or INLINE in scripts/vendor.js.` }] };
    });
    onLoad({ filter: /./, namespace: "vendor" }, ({ path }) => ({ contents: stub?.(path), resolveDir: root }));
  },
});

// Bundles the report's page, layout library included, into the constants that src/render/report/html.ts declares.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

async function bundle(name) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(`../src/render/report/page/${name}`, import.meta.url))],
    bundle: true,
    minify: true,
    write: false,
    target: "es2022",
    logLevel: "warning",
  });
  return JSON.stringify(outputFiles[0].text);
}

/** For esbuild's `define`. */
export async function reportPageDefine() {
  return { REPORT_SCRIPT: await bundle("main.ts"), REPORT_STYLE: await bundle("style.css") };
}

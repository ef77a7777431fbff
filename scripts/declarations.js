// Writes one file of type declarations for each entry point.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import ts from "typescript";
import { root } from "./checkout.js";

/**
 * Emits the declarations of each source file that the entry points reach.
 * @param {string} outDir
 * @param {string[]} entryPoints
 */
function emit(outDir, entryPoints) {
  const { config } = ts.readConfigFile(join(root, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, root);
  const reached = new Set(entryPoints.map((path) => join(root, path)));
  // Checking is left to `npm run typecheck`.
  const emitting = { declaration: true, emitDeclarationOnly: true, noCheck: true, outDir };
  const program = ts.createProgram([...reached], { ...options, ...emitting });

  for (const source of reached) {
    const { diagnostics } = program.emit(program.getSourceFile(source), (path, text) => {
      ts.sys.writeFile(path, text);
      for (const { fileName } of ts.preProcessFile(text).importedFiles) {
        if (fileName.startsWith(".")) reached.add(resolve(dirname(source), fileName.replace(/\.js$/, ".ts")));
      }
    });
    const [problem] = diagnostics;
    if (problem) throw new Error(`${source}: ${ts.flattenDiagnosticMessageText(problem.messageText, "\n")}`);
  }
}

/**
 * Types that both entry points use go into shared.d.ts. Two copies of a class with private members would be two types.
 * @param {string} dir
 * @param {string[]} entryPoints
 */
export async function writeDeclarations(dir, entryPoints) {
  const emitted = mkdtempSync(join(tmpdir(), "rewild-types-"));
  try {
    emit(emitted, entryPoints);
    const names = entryPoints.map((path) => basename(path, ".ts"));
    const bundle = await rollup({
      input: Object.fromEntries(names.map((name) => [name, join(emitted, `${name}.d.ts`)])),
      external: (id) => !id.startsWith(".") && !isAbsolute(id),
      treeshake: { moduleSideEffects: false },
      plugins: [dts()],
      // Types may refer to each other in a circle, and not every one has a public name.
      logLevel: "silent",
    });
    const { output } = await bundle.write({ dir, entryFileNames: "[name].d.ts", chunkFileNames: "shared.d.ts" });
    const imports = output.flatMap((file) => (file.type === "chunk" ? [...file.imports, ...file.dynamicImports] : []));
    const foreign = imports.find((id) => id !== "shared.d.ts" && !id.startsWith("node:"));
    if (foreign) throw new Error(`The public types refer to ${foreign}, which users do not have.`);
  } finally {
    rmSync(emitted, { recursive: true });
  }
}

// `test`, and `test -cleanup`.
import { setMaxListeners } from "node:events";
import { join, resolve } from "node:path";
import { fail, problem, warning, withNext } from "../base/diagnostic.js";
import { orThrow, throwCollected, throwErrors } from "../base/errors.js";
import { suggestion } from "../base/suggest.js";
import { listSome } from "../base/wording.js";
import { relativeDir } from "../config/directories.js";
import { automaticFiles } from "../config/inputs.js";
import type { Config } from "../config/model.js";
import { readTestFile } from "../config/tests/file.js";
import type { TestFile } from "../config/tests/model.js";
import { DEFAULT_TEST_DIRECTORY, readTestFiles } from "../config/tests/suite.js";
import { parseTarget } from "../lang/parse-address.js";
import type { RunOptions, StackOptions } from "../run/options.js";
import { requireSoundConfig } from "../run/prepare.js";
import type { Request } from "../run/request.js";
import { openStack, type Stack } from "../run/stack.js";
import { Secrets } from "../secrets/secrets.js";
import { cleanUp } from "../testing/clean-up.js";
import { TestFolder } from "../testing/folder.js";
import { canSweep, type CleanUp, type FileResult, type TestEvent, type TestReport } from "../testing/results.js";
import { runFile } from "../testing/run-file.js";
import { configLoader } from "../testing/run-stack.js";

export type TestOptions = Omit<
  StackOptions,
  "statePath" | "stateOutPath" | "backupPath" | "stateAddress" | "backendConfig"
> &
  Pick<RunOptions, "parallelism" | "retryForMs" | "unprotect" | "sweep" | "search"> &
  Readonly<{
    /** The test files to run, relative to `dir`. Default: all. */
    filter?: readonly string[];
    /** Default: "tests". */
    testDirectory?: string;
    /** Gives each run block's plan or state in its result. */
    verbose?: boolean;
    /** Runs no test, and removes what earlier ones left. */
    cleanup?: boolean;
    /** With `cleanup`: objects and creates of unknown outcome to forget, if they cannot be deleted or proved gone. */
    dismiss?: readonly string[];
    onTest?: (event: TestEvent) => void;
  }>;

type TestRequest = Request<TestOptions>;

/** The variables files of the test directory come after those of the root module, and before the command line. */
function openTestStack(request: TestRequest): Stack {
  const { dir, testDirectory = DEFAULT_TEST_DIRECTORY, variableArguments = [] } = request;
  const files = automaticFiles(resolve(dir, testDirectory)).map((name) => ({ file: join(testDirectory, name) }));
  return { ...openStack({ ...request, variableArguments: [...files, ...variableArguments] }), request };
}

function chosenFiles(files: readonly TestFile[], { dir, filter = [] }: TestRequest): readonly TestFile[] {
  if (filter.length === 0) return files;
  const names = files.map(({ source }) => source.name);
  const wanted = new Set(filter.map((name) => relativeDir(dir, resolve(dir, name))));
  // A misspelt name would otherwise pass for a success.
  for (const name of wanted) {
    if (!names.includes(name))
      fail("invalid-option", "Unknown test file", `There is no test file ${name}.${suggestion(name, names)}`);
  }
  return files.filter(({ source }) => wanted.has(source.name));
}

/** An error that bears only on planning is left to the run blocks that meet it. */
async function requireReady(stack: Stack, configs: ReadonlySet<Config>): Promise<void> {
  const { request, inputs } = stack;
  throwErrors(inputs.problems);
  const catalog = request.host.openCatalog(stack);
  try {
    for (const config of configs) {
      const problems = config.problems.filter((one) => !config.deferred.has(one));
      requireSoundConfig({ ...stack, config: { ...config, problems } }, catalog);
      request.diagnostics.warnOnce(...problems);
    }
  } finally {
    await catalog.close();
  }
}

async function warnOfEarlierTests({ dataDir, request }: Stack): Promise<void> {
  const folders = await TestFolder.abandoned(request.host.disk, dataDir);
  const names = folders.flatMap(({ source, applied }) => (applied.length > 0 ? source.name : []));
  if (names.length === 0) return;
  const detail = `What these made may still be alive:\n${listSome([...new Set(names)])}`;
  const left = warning("test-not-cleaned-up", "Earlier tests did not finish their clean-up", detail);
  request.diagnostics.add(withNext(left, "To remove it", "test", "-cleanup"));
}

async function runTests(stack: Stack, request: TestRequest, emit: (event: TestEvent) => void): Promise<TestReport> {
  const { diagnostics, host, testDirectory } = request;
  const all = readTestFiles(stack, testDirectory, diagnostics);
  throwCollected(diagnostics);
  const chosen = chosenFiles(all, request);
  const configOf = configLoader(stack);
  await requireReady(stack, new Set([stack.config, ...chosen.flatMap(({ runs }) => runs.map(configOf))]));
  await warnOfEarlierTests(stack);
  const names = new Map(chosen.map(({ source, runs }) => [source.name, runs.map(({ name }) => name)]));
  emit({ type: "found", files: names, warnings: [...diagnostics.all] });

  const [files, cleanUps]: [FileResult[], CleanUp[]] = [[], []];
  for (const file of chosen) {
    const folder = new TestFolder(host.disk, stack.dataDir, file.source);
    const under = { stack, file, folder, configOf, secrets: new Secrets() };
    try {
      const result = await runFile(under, request);
      files.push(result);
      emit({ type: "file", file: result });
    } finally {
      // An interrupt stops the tests, and not their clean-up.
      const { signal } = new AbortController();
      setMaxListeners(0, signal);
      cleanUps.push(...(await cleanUp(under, signal, emit)));
    }
  }
  return { files, cleanUps };
}

/** Each test file is read as it was when it ran. The modules are today's, so that a mistake in one can be mended. */
async function cleanUpEarlier(
  stack: Stack,
  { dismiss = [] }: TestRequest,
  emit: (event: TestEvent) => void,
): Promise<TestReport> {
  const { host, signal } = stack.request;
  const cleanUps: CleanUp[] = [];
  const configOf = configLoader(stack);
  const dismissed = dismiss.map(parseTarget);
  for (const folder of await TestFolder.abandoned(host.disk, stack.dataDir)) {
    const file = orThrow((found) => readTestFile(folder.source, stack, found));
    const under = { stack, file, folder, configOf, secrets: new Secrets() };
    if (!signal.aborted) cleanUps.push(...(await cleanUp(under, signal, emit, dismissed)));
  }
  return { files: [], cleanUps };
}

export async function test(request: TestRequest): Promise<TestReport & { ok: boolean }> {
  const { cleanup, filter = [], dismiss = [], signal, diagnostics, onTest = (): void => undefined } = request;
  if (cleanup && filter.length > 0)
    fail("invalid-option", "Invalid combination of options", "-cleanup is for every test file, and takes no -filter.");
  if (!cleanup && dismiss.length > 0)
    fail("invalid-option", "Invalid combination of options", "-dismiss needs -cleanup.");
  const stack = openTestStack(request);
  const { files, cleanUps } = await (cleanup ? cleanUpEarlier : runTests)(stack, request, onTest);
  if (cleanUps.some(({ ok }) => !ok)) {
    const detail = "What the tests made may still be alive. Their state is kept, and may hold secrets.";
    const left = problem("test-not-cleaned-up", "The clean-up did not finish", detail);
    diagnostics.add(withNext(left, "When that is put right", "test", "-cleanup"));
  } else if (cleanUps.some(canSweep)) {
    const detail = "They are named above. The tests' state is kept as the evidence, and may hold secrets.";
    const left = warning("test-not-cleaned-up", "The tests left objects outside their state", detail);
    diagnostics.add(withNext(left, "To delete them", "test", "-cleanup", "-sweep"));
  }
  return { files, cleanUps, ok: !signal.aborted && files.every(({ status }) => status === "pass") };
}

/** Stands in for an operation, and loads it when it is first called, so that a command pays only for what it uses. */
export function deferred<Options, Outcome>(
  load: () => Promise<(options: Options) => Outcome | Promise<Outcome>>,
): (options: Options) => Promise<Outcome> {
  return async (options) => (await load())(options);
}

import { resolve } from "node:path";
import { OPENTOFU_REGISTRY, type ProviderSource } from "../../addresses/provider.js";
import { Diagnostics, fail, isError } from "../../base/diagnostic.js";
import { throwErrors } from "../../base/errors.js";
import { parseProviderSource, sameProvider } from "../../config/sources/provider-source.js";
import type { Constraint } from "../../config/sources/version.js";
import { loadWithRunModules, readTestFiles, versionsWithTests } from "../../config/tests/suite.js";
import type { Installation } from "../../install/installation.js";
import { FilesystemMirror, NetworkMirror } from "../../install/origins/mirrors.js";
import { ProviderRegistry } from "../../install/origins/registry.js";
import { lockPlatforms, mirrorPlatforms, type PlatformsRequest } from "../../install/other-platforms.js";
import { PLATFORM } from "../../install/platform.js";
import type { StackOptions } from "../../run/options.js";
import type { Request } from "../../run/request.js";
import { installationFor } from "../../run/self-init.js";
import { openStack } from "../../run/stack.js";

type PlatformOptions = StackOptions &
  Readonly<{
    /** Such as `darwin_arm64`. Default: this machine's. */
    platforms?: readonly string[];
  }>;

export type LockProvidersOptions = PlatformOptions &
  Readonly<{
    /** Source addresses. Default: all that the configuration needs. */
    providers?: readonly string[];
    /** A mirror to ask in place of the providers' registries: a directory, or a URL. */
    fsMirror?: string;
    netMirror?: string;
  }>;

export type MirrorProvidersOptions = PlatformOptions & Readonly<{ target: string }>;

/** The origin is each provider's own registry, whatever the CLI configuration says. */
async function prepare(
  request: Request<PlatformOptions>,
): Promise<PlatformsRequest & Readonly<{ installation: Installation }>> {
  const platforms = [...new Set(request.platforms?.length ? request.platforms : [PLATFORM])];
  const invalid = platforms.find((platform) => !/^[a-z\d]+_[a-z\d]+$/.test(platform));
  if (invalid !== undefined)
    fail(
      "invalid-option",
      "Invalid target platform",
      `"${invalid}" is not a system and an architecture, such as linux_amd64.`,
    );
  const stack = openStack(request);
  const { config } = stack;
  throwErrors(config.problems.filter((problem) => isError(problem) && !config.deferred.has(problem)));
  const installation = await installationFor(stack);
  const origin = new ProviderRegistry(
    installation.services,
    request.env,
    installation.cliConfig.downloadRetries,
    request.diagnostics,
  );
  const tests = readTestFiles(stack, undefined, new Diagnostics());
  const wanted = versionsWithTests(
    loadWithRunModules(tests, { ...stack, defaultRegistry: config.defaultRegistry }),
    tests,
  );
  return { wanted, platforms, origin, installation };
}

function chosen(wanted: PlatformsRequest["wanted"], names: readonly string[]): PlatformsRequest["wanted"] {
  const entryFor = (name: string): [ProviderSource, readonly Constraint[]] => {
    const source = parseProviderSource(name, OPENTOFU_REGISTRY);
    const entry = [...wanted].find(([other]) => source && sameProvider(other, source));
    return (
      entry ??
      fail("invalid-option", "Invalid provider argument", `The configuration does not need a provider "${name}".`)
    );
  };
  return names.length > 0 ? new Map(names.map(entryFor)) : wanted;
}

/** Adds the checksums of these platforms to the lock file, and installs nothing. */
export async function lockProviders(request: Request<LockProvidersOptions>): Promise<{ changed: boolean }> {
  const { providers = [], fsMirror, netMirror } = request;
  if (fsMirror && netMirror)
    fail("invalid-option", "Conflicting options", "Give -fs-mirror or -net-mirror, and not both.");
  const { wanted, platforms, installation, origin: registry } = await prepare(request);
  const folder = fsMirror ? new FilesystemMirror(resolve(request.dir, fsMirror)) : undefined;
  const origin = netMirror ? new NetworkMirror(netMirror, installation.services, undefined) : (folder ?? registry);
  return { changed: await lockPlatforms({ wanted: chosen(wanted, providers), platforms, origin }, installation) };
}

/** Copies the providers' packages into a directory that can serve as a mirror. */
export async function mirrorProviders(request: Request<MirrorProvidersOptions>): Promise<void> {
  const { installation, ...rest } = await prepare(request);
  await mirrorPlatforms(rest, resolve(request.dir, request.target), installation);
}

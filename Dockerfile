FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN platform="linux-$(node -p process.arch)" \
  && npm run release -- "$platform" \
  && tar -xzf "release/rewild-$platform.tar.gz" -C /opt

FROM debian:bookworm-slim
# git and ssh fetch modules. Debian drops old versions from its mirrors, so a pinned one would stop installing.
# hadolint ignore=DL3008
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --create-home --uid 1000 rewild \
  && install -d -o rewild /stack
COPY --from=build /opt/rewild /opt/rewild
ENV PATH=/opt/rewild/bin:$PATH
USER 1000
WORKDIR /stack
ENTRYPOINT ["rewild"]

# From the repository's root, on x86-64: docker build -f deploy/container/Dockerfile -t scanbound .
FROM mambaorg/micromamba:2 AS micromamba

FROM debian:bookworm-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*

FROM base AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY . .
RUN ./dev install /runtime

FROM base
COPY --from=build /runtime/ /usr/local/
# --version fails the build if a library is missing.
RUN groupadd --gid 10199 scanbound \
 && useradd --uid 10199 --gid 10199 --home-dir /var/lib/scanbound --shell /usr/sbin/nologin scanbound \
 && install -d -o scanbound -g scanbound -m 0700 /var/lib/scanbound \
 && scanbound --version
USER 10199:10199
EXPOSE 10199
ENTRYPOINT ["scanbound"]
CMD ["serve", "--config", "/etc/scanbound/scanbound.yaml"]

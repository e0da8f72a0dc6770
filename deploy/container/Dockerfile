# From the repository's root, on x86-64: docker build -f deploy/container/Dockerfile -t scanbound .
FROM mambaorg/micromamba:2 AS micromamba

FROM debian:bookworm-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*

FROM base AS build
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
COPY --from=micromamba /bin/micromamba /usr/local/bin/
ENV SCANBOUND_TOOLS=/opt/scanbound
WORKDIR /src
COPY . .
RUN ./dev install /usr/local
# The program's rpath leads into the toolchain, so the libraries that it loads from there keep their paths.
RUN mkdir /runtime \
 && ldd /usr/local/bin/scanbound | grep -o "$SCANBOUND_TOOLS/[^ ]*" \
  | xargs cp --dereference --parents --target-directory=/runtime /usr/local/bin/scanbound

FROM base
COPY --from=build /runtime/ /
COPY LICENSE /usr/share/doc/scanbound/
# --version fails the build if a library is missing.
RUN groupadd --gid 10199 scanbound \
 && useradd --uid 10199 --gid 10199 --home-dir /var/lib/scanbound --shell /usr/sbin/nologin scanbound \
 && install -d -o scanbound -g scanbound -m 0700 /var/lib/scanbound \
 && scanbound --version
# The toolchain's OpenSSL would look for the CA certificates in the toolchain.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 10199:10199
EXPOSE 10199
ENTRYPOINT ["scanbound"]
CMD ["serve", "--config", "/etc/scanbound/scanbound.yaml"]

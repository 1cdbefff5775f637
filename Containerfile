# Any Debian image with Node.js 24 and npm will do. Temporal's SDK needs glibc, so Alpine will not.
ARG BASE_IMAGE=docker.io/library/node:24-bookworm-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /slipway
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run prepare && npm prune --omit=dev --ignore-scripts
# The SDK ships its native library for five platforms.
RUN find node_modules/@temporalio/core-bridge/releases -mindepth 1 -maxdepth 1 \
  ! -name "$(uname -m)-unknown-linux-gnu" -exec rm -r {} +

# The makers' own releases. The versions are those in src/toolchain/programs.js.
FROM ${BASE_IMAGE} AS renderers
ARG HELM_RELEASES=https://get.helm.sh
ARG KUSTOMIZE_RELEASES=https://github.com/kubernetes-sigs/kustomize/releases/download
# The archives for amd64 and for arm64.
ARG HELM_SHA256="97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096 1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670"
ARG KUSTOMIZE_SHA256="029a7f0f4e1932c52a0476cf02a0fd855c0bb85694b82c338fc648dcb53a819d 0953ea3e476f66d6ddfcd911d750f5167b9365aa9491b2326398e289fef2c142"
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
WORKDIR /renderers
RUN set -eu; \
  arch=$(dpkg --print-architecture); \
  unpack() { \
    curl --fail --silent --show-error --location --output archive "$1"; \
    sum=$(sha256sum archive | cut -d ' ' -f 1); \
    case " $2 " in *" $sum "*) ;; *) echo "$1 has the unexpected SHA-256 $sum" >&2; exit 1 ;; esac; \
    tar --extract --gzip --no-same-owner --file archive "$3"; \
  }; \
  unpack "$HELM_RELEASES/helm-v4.2.0-linux-$arch.tar.gz" "$HELM_SHA256" "linux-$arch/helm"; \
  unpack "$KUSTOMIZE_RELEASES/kustomize/v5.8.1/kustomize_v5.8.1_linux_$arch.tar.gz" "$KUSTOMIZE_SHA256" kustomize; \
  mv "linux-$arch/helm" helm

FROM ${BASE_IMAGE}
# Temporal's client takes its authorities from the system. tini reaps the helpers of a git that was killed.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=renderers /renderers/helm /renderers/kustomize /usr/local/bin/
WORKDIR /slipway
COPY LICENSE ./
COPY --from=build /slipway/node_modules node_modules
COPY --from=build /slipway/dist dist
# Slipway writes only to /tmp and needs no home, so it also runs as any other user.
USER 1000:1000
ENTRYPOINT ["tini", "--", "node", "/slipway/dist/bin/slipway.js"]
CMD ["run", "--listen=:8080"]

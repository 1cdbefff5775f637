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

FROM ${BASE_IMAGE}
# Temporal's client takes its authorities from the system.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /slipway
COPY LICENSE ./
COPY --from=build /slipway/node_modules node_modules
COPY --from=build /slipway/dist dist
# Slipway writes no file and needs no home, so it also runs as any other user.
USER 1000:1000
ENTRYPOINT ["node", "/slipway/dist/bin/slipway.js"]
CMD ["run", "--listen=:8080"]

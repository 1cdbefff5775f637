FROM node:24-bookworm-slim AS build
WORKDIR /slipway
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# Temporal's client takes its authorities from the system.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
WORKDIR /slipway
COPY --from=build /slipway/node_modules node_modules
COPY --from=build /slipway/dist dist
USER 1000:1000
ENTRYPOINT ["node", "dist/bin/slipway.js"]
CMD ["run", "--listen=:8080"]

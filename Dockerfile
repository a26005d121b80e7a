# An image whose entry point is trueup, with kubectl. playbooks/fleet/job.yml runs it.
FROM node:20-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --include=dev --no-audit --no-fund && npm prune --omit=dev --ignore-scripts

FROM node:20-bookworm-slim
# Python is for playbooks' own filters and modules.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3 && rm -rf /var/lib/apt/lists/*
ARG KUBECTL_VERSION=v1.34.3
ARG TARGETARCH
ADD --chmod=755 https://dl.k8s.io/release/${KUBECTL_VERSION}/bin/linux/${TARGETARCH}/kubectl /usr/local/bin/kubectl
COPY --from=build /source/package.json /opt/trueup/
COPY --from=build /source/dist /opt/trueup/dist
COPY --from=build /source/node_modules /opt/trueup/node_modules
USER 1000
ENTRYPOINT ["node", "/opt/trueup/dist/trueup.cjs"]

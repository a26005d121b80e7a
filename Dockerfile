# An image whose entry point is trueup, with kubectl. playbooks/fleet/job.yml runs it.
# With `--target operator`, a base image that stands in for ansible-operator's. playbooks/operator/ builds on it.
FROM node:20-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --include=dev --no-audit --no-fund && npm prune --omit=dev --ignore-scripts

FROM node:20-bookworm-slim AS base
# Python is for playbooks' own filters and modules. tini reaps the orphans of tasks, which Node as process 1 would not.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3 tini && rm -rf /var/lib/apt/lists/*
ARG KUBECTL_VERSION=v1.34.3
ARG TARGETARCH
ADD --chmod=755 https://dl.k8s.io/release/${KUBECTL_VERSION}/bin/linux/${TARGETARCH}/kubectl /usr/local/bin/kubectl
COPY --from=build /source/package.json /opt/trueup/
COPY --from=build /source/dist /opt/trueup/dist
COPY --from=build /source/node_modules /opt/trueup/node_modules

FROM base AS operator
# Operators' Dockerfiles call ansible-galaxy and pip, and their roles may use Python plugins.
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && rm -rf /var/lib/apt/lists/* \
  && python3 -m venv /opt/venv \
  && /opt/venv/bin/pip install --no-cache-dir 'ansible-core~=2.18.0' kubernetes
ENV HOME=/opt/ansible USER_NAME=ansible USER_UID=1001 LANG=C.UTF-8 PATH=/opt/venv/bin:$PATH
# Group 0 may write, as OpenShift gives the pod a user id of its own choosing.
RUN ln -s /usr/bin/tini /tini \
  && ln -s /opt/trueup/dist/trueup.cjs /usr/local/bin/ansible-operator \
  && ln -s /opt/trueup/dist/trueup.cjs /usr/local/bin/trueup \
  && mkdir -p /etc/ansible $HOME/.ansible/tmp \
  && printf '[defaults]\nroles_path = /opt/ansible/roles\n' > /etc/ansible/ansible.cfg \
  && useradd --uid $USER_UID --gid 0 --home-dir $HOME --no-create-home $USER_NAME \
  && chown -R $USER_UID:0 $HOME && chmod -R ug+rwx $HOME
WORKDIR $HOME
USER 1001
ENTRYPOINT ["/tini", "--", "/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]

FROM base
USER 1000
ENTRYPOINT ["tini", "--", "node", "/opt/trueup/dist/trueup.cjs"]

# The base comes from trueup's own Dockerfile: docker build --target operator -t trueup-operator:0.2.0 .
FROM trueup-operator:0.2.0
COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/

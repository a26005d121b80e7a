# The base comes from trueup's own Dockerfile: docker build --target operator -t trueup-operator:0.1.0 .
FROM trueup-operator:0.1.0
COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/

apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ app.name }}
  namespace: a
  labels: {{ app.labels | to_json }}
data:
{% for key, value in app.labels.items() if value is string %}
  {{ key }}: "{{ value | b64encode }}"
{% endfor %}
{% if app.isOn %}
  all: |
    {{ app | to_nice_yaml(indent=2) | trim | indent(4) }}
{% endif %}

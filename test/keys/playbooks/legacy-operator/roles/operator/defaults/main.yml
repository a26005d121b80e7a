defaults_: {replicas: 1, image: shop, labels: {}, tls: no}
merged: "{{ defaults_ | combine(spec, recursive=True) }}"
selector: '{% for k, v in merged.labels.items() %}{{ k }}={{ v }}{{ "," if not loop.last }}{% endfor %}'

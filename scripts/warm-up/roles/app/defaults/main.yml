app:
  name: a
  size: 1
  isOn: true
  note: >-
    Two
    lines
  labels: { app: a, "part-of": 'b' }
  ports: []

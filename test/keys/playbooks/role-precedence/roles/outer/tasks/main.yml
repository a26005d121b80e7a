- debug: {msg: "{{ a }} {{ b }} {{ c }} {{ d }} {{ e }} {{ f }} {{ g }}"}
- debug: {msg: "{{ a }} {{ b }} {{ c }}"}
  vars: {a: task, b: task, c: task}
- include_role: {name: inner}
- import_role: {name: inner}

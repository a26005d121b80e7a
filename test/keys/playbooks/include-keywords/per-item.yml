- name: "Item {{ outer }}"
  debug: {msg: "{{ n }} {{ outer }} {{ item }}"}
  loop: [x]

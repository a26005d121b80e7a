- {name: Install, fail: {}}
- {name: Configure, fail: {}}
- {name: Migrate the schema, debug: {msg: ran}}
- block:
    - {name: Back up, debug: {msg: ran}}
  always:
    - {name: Clean up, debug: {msg: clean}}

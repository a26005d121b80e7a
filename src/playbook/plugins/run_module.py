"""Runs a user's AnsibleModule on the installed Ansible: run_module.py ANSIBLE MODULE ARGUMENTS_FILE [MODULE_UTILS...]"""

import importlib.util
import runpy
import sys

_, ansible, file, arguments, *folders = sys.argv
sys.argv = [file, arguments]

# The chosen interpreter may have no Ansible, and must get no other package from the one that has.
spec = importlib.util.spec_from_file_location("ansible", ansible)
assert spec and spec.loader
sys.modules["ansible"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["ansible"])
importlib.import_module("ansible.module_utils").__path__.extend(folders)

root, marker, rest = file.rpartition("/ansible_collections/")
if marker and "/plugins/" in rest:
    sys.path.append(root)
    runpy.run_module("ansible_collections." + rest[: -len(".py")].replace("/", "."), run_name="__main__")
else:
    runpy.run_path(file, run_name="__main__")

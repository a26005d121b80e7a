"""Runs a user's AnsibleModule on the installed Ansible: run_module.py MODULE ARGUMENTS_FILE [MODULE_UTILS...]"""

import runpy
import sys

import ansible.module_utils

_, file, arguments, *folders = sys.argv
sys.argv = [file, arguments]
ansible.module_utils.__path__.extend(folders)

root, marker, rest = file.rpartition("/ansible_collections/")
if marker and "/plugins/" in rest:
    sys.path.append(root)
    runpy.run_module("ansible_collections." + rest[: -len(".py")].replace("/", "."), run_name="__main__")
else:
    runpy.run_path(file, run_name="__main__")

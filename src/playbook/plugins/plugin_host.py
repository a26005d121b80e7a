"""Runs the user's Python filters and tests for python-host.ts: one JSON request a line, one JSON answer a line."""

import datetime
import functools
import importlib
import importlib.util
import json
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterable, Mapping

import ansible_stand_ins

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)
MINUTE = datetime.timedelta(minutes=1)
OMIT = object()


def unpack(packed: object) -> object:
    if not isinstance(packed, list):
        return packed
    tag, content = packed
    if tag == "dict":
        return {unpack(key): unpack(item) for key, item in content}
    if tag in ("date", "datetime"):
        micros, offset = content
        zone = None if offset is None else datetime.timezone(offset * MINUTE)
        time = (EPOCH + micros * MICROSECOND).replace(tzinfo=zone)
        return time.date() if tag == "date" else time
    if tag in ("list", "tuple"):
        return (list if tag == "list" else tuple)(map(unpack, content))
    return OMIT if tag == "omit" else (int if tag == "int" else float)(content)


def pack(value: object) -> object:
    if value is None or isinstance(value, (bool, str)):
        return value
    if value is OMIT:
        return ["omit", None]
    if isinstance(value, int):
        return value if abs(value) < 2**53 else ["int", str(int(value))]
    if isinstance(value, float):
        return ["float", repr(float(value))]
    if isinstance(value, (bytes, bytearray)):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, datetime.datetime):
        offset = None if value.utcoffset() is None else value.utcoffset() // MINUTE
        return ["datetime", [(value.replace(tzinfo=None) - EPOCH) // MICROSECOND, offset]]
    if isinstance(value, datetime.date):
        return ["date", [(value - EPOCH.date()) // MICROSECOND, None]]
    if isinstance(value, Mapping):
        return ["dict", [[pack(key), pack(item)] for key, item in value.items()]]
    if isinstance(value, Iterable):
        return ["tuple" if isinstance(value, tuple) else "list", [pack(item) for item in value]]
    raise TypeError(f"it returned a {type(value).__name__}. Return text, a number, a list or a dictionary.")


def import_file(file: str) -> object:
    root, marker, rest = file.rpartition("/ansible_collections/")
    if marker and "/plugins/" in rest:
        # A collection's plugin imports its neighbours by their full or relative names.
        sys.path.append(root)
        return importlib.import_module("ansible_collections." + rest[: -len(".py")].replace("/", "."))
    spec = importlib.util.spec_from_file_location(f"trueup_plugin_{len(sys.modules)}", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.lru_cache(maxsize=None)
def functions_in(file: str, kind: str) -> Mapping:
    plugin = getattr(import_file(file), f"{kind.title()}Module", None)
    return getattr(plugin(), f"{kind}s")() if plugin else {}


def serve(request: dict) -> object:
    functions = functions_in(request["file"], request["kind"])
    if "name" not in request:
        return list(functions)
    function = functions[request["name"]]
    if hasattr(function, "jinja_pass_arg"):
        raise NotImplementedError("it asks for Jinja's context or environment, which trueup does not have.")
    return function(*unpack(request["args"]), **unpack(request["kwargs"]))


def describe(error: BaseException, file: str) -> dict:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" ({file}:{lines[-1]})" if lines else ""
    names = [each.__name__ for each in type(error).__mro__]
    message = str(error) if "AnsibleError" in names else f"{names[0]}: {error}"
    return {"error": message + place, "isUndefined": "AnsibleUndefinedVariable" in names or "UndefinedError" in names}


def listen(source: Iterable, requests: queue.Queue) -> None:
    for line in source:
        requests.put(line)
    # trueup has ended, however it did. A plugin that is still at work must not outlive it.
    os._exit(0)


def main() -> None:
    # The protocol moves to descriptors of its own, so a plugin may print, read, and start programs that do.
    source, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ansible_stand_ins.install_if_missing()
    requests = queue.Queue()
    threading.Thread(target=listen, args=(source, requests), daemon=True).start()
    while True:
        request = json.loads(requests.get())
        try:
            answer = {"value": pack(serve(request))}
        except (Exception, SystemExit) as error:
            answer = describe(error, request["file"])
        print(json.dumps(answer), file=answers, flush=True)


main()

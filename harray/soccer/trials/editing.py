"""Reading and changing a frozen team's settings: in JSON, in a .conf file, or as a flag."""

import contextlib
import json
import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

from harray.errors import InputError
from harray.soccer.playing.setup import FrozenTeam
from harray.soccer.playing.snapshot import Snapshot
from harray.soccer.trials.space import FLAGS, Setting, Value

_SHELL = re.compile(r"#!.*sh\b.*\n")


def present_value(snapshot: Snapshot, setting: Setting) -> Value | None:
    """None for a flag. A key that its file lacks is refused, since changing it would do nothing."""
    if setting.file == FLAGS:
        return None
    text = _text(snapshot, setting.file)
    if _is_json(setting):
        holder, key = _place(_document(text, setting), setting)
        return holder[key]
    word = _conf_lines(text, setting)[-1][2]
    if word not in setting.choices:
        with contextlib.suppress(ValueError):
            return json.loads(word)
    return word


def with_values(team: FrozenTeam, settings: Sequence[Setting], values: Sequence[Value]) -> Snapshot:
    texts: dict[str, str] = {}
    for setting, value in zip(settings, values, strict=True):
        file = _start_script(team) if setting.file == FLAGS else os.path.normpath(setting.file)
        text = texts.get(file) or _text(team.snapshot, file)
        if setting.file == FLAGS:
            texts[file] = _with_flag(text, setting.key[0], value)
        elif _is_json(setting):
            holder, key = _place(document := _document(text, setting), setting)
            holder[key] = value
            texts[file] = json.dumps(document, indent=4, ensure_ascii=False) + "\n"
        else:
            for line in reversed(_conf_lines(text, setting)):
                text = text[: line.start(2)] + _word(value) + text[line.end(2) :]
            texts[file] = text
    return team.snapshot.edited({file: os.fsencode(text) for file, text in texts.items()})


def _text(snapshot: Snapshot, file: str) -> str:
    content = snapshot.read(file)
    if content is None:
        raise InputError(
            f"the team has no file {file}; write its path from the team's folder, in quotes, "
            'as in ["player.conf"]'
        )
    return os.fsdecode(content)


def _word(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _is_json(setting: Setting) -> bool:
    return setting.file.lower().endswith(".json")


def _document(text: str, setting: Setting) -> Any:
    try:
        return json.loads(os.fsencode(text))
    except ValueError as error:
        raise InputError(f"the team's {setting.file} is not plain JSON ({error})") from error


def _place(document: Any, setting: Setting) -> tuple[Any, str | int]:
    """The object or list that holds the value, and its key there. Dots in a key go a level down."""
    for path in (setting.key, ".".join(setting.key).split(".")):
        with contextlib.suppress(LookupError, TypeError, ValueError):
            value = document
            for step in path:
                holder, key = value, int(step) if isinstance(value, list) else step
                value = holder[key]
            if not isinstance(value, dict | list):
                return holder, key
    raise InputError(f"{setting.file} has no value {'.'.join(setting.key)}; check its spelling")


def _conf_lines(text: str, setting: Setting) -> list[re.Match[str]]:
    """Lines such as `key : value`, `key = value` and `key value`."""
    key = ".".join(setting.key)
    pattern = rf"(?m)^([ \t]*{re.escape(key)}(?:[ \t]*[:=][ \t]*|[ \t]+))([^\s#]+)"
    if lines := list(re.finditer(pattern, text)):
        return lines
    raise InputError(f"{setting.file} does not set {key}; check its spelling, or add it there")


def _start_script(team: FrozenTeam) -> str:
    script = os.path.normpath(shlex.split(team.form.template)[0].removeprefix("{folder}/"))
    content = team.snapshot.read(script) or b""
    if "{number}" in team.form.template or not _SHELL.match(os.fsdecode(content)):
        raise InputError(
            f"{team.name} starts by `{team.form.template}`, which takes no further flags; "
            "tune values in its files"
        )
    return script


def _with_flag(script: str, flag: str, value: Value) -> str:
    """The script adds it to its own arguments, so the team's folder needs no special command.
    A flag whose value is true or false is given or left out."""
    if value is False:
        return script
    words = [flag] if value is True else [flag, _word(value)]
    first, _, rest = script.partition("\n")
    return f'{first}\nset -- "$@" {shlex.join(words)}\n{rest}'

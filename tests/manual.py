"""The manual's examples, and the files that its reader has: synthetic poses and scripted teams."""

import re
import shlex
import shutil
import zipfile

import numpy as np

from benchmarks import pose_files
from tests.skeleton.poses import coco_clips
from tests.soccer.matches import LOGS, copy_of_sample
from tests.soccer.scripted import install_server, install_team
from tests.support import ROOT, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Each example is made small by these options, which take the place of its own.
_SMALLER = {
    "skeleton sweep": "-k 2 --levels 2 -c 1",
    "skeleton synth": "--clips 3",
    "skeleton train recordings/": "-k 32 --updates 300",
    "soccer play": "-n 2",
    "soccer league": "-n 1",
    "soccer compare": "--max-matches 4",
    "soccer tune": "-n 8",
    "soccer sweep matches -o fosse": "--seeds 1 --epochs 1 --units 4",
    "soccer sweep matches -o searched": "--seeds 1 --epochs 1",
    "soccer train matches -o my": "--epochs 1",
    "soccer train matches -o fosse": "--epochs 1 --units 4",
}


def examples_in(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def commands_in(page):
    """The arguments of each `harray` command."""
    lines = "".join(examples_in(page, "sh")).replace("$submit ", "").splitlines()
    commands = [line.removeprefix("harray ") for line in lines if line.startswith("harray ")]
    return [shlex.split(command, comments=True) for command in commands]


def smaller(arguments):
    chosen = (more for start, more in _SMALLER.items() if " ".join(arguments).startswith(start))
    return [*arguments, *next(chosen, "").split()]


def bring_poses(folder):
    rows, (clips, labels) = ["file,label,group"], coco_clips(range(5))
    for index, (clip, label) in enumerate(zip(clips, labels, strict=True)):
        pose_files.mmpose(folder / "clips" / label / f"take{index}", clip)
        rows.append(f"{label}/take{index}.json,{label},performer {index // 3}")
    write(folder / "labels.csv", "\n".join(rows))
    for name in ("walk", "new_clips"):
        shutil.copytree(folder / "clips" / "wave", folder / name)


def bring_recordings(folder):
    """With the actions where the manual's table of spans has them. The new one is Monday's."""
    (spans,) = examples_in("detection.md", "text")
    write(folder / "spans.csv", spans)
    clips, labels = coco_clips([0])
    still = np.repeat(clips[0][:1], 520, axis=0)
    monday = still.copy()
    for label, start, end in re.findall(r",(\w+),(\d+),(\d+)", spans):
        clip = clips[labels.tolist().index(label)]
        frames = np.linspace(0, len(clip) - 1, int(end) - int(start)).astype(int)
        monday[int(start) : int(end)] = clip[frames]
    made = {"recordings/monday": monday, "recordings/tuesday": still, "new": monday}
    for name, frames in made.items():
        pose_files.mmpose(folder / name, frames)


def bring_ntu(folder, clips):
    files = sorted(clips.glob("*.skeleton"))
    with zipfile.ZipFile(folder / "nturgbd_skeletons_s001_to_s017.zip", "w") as archive:
        for file in files:
            archive.write(file, f"nturgb+d_skeletons/{file.name}")
    write(folder / "missing.txt", files[0].stem)


def bring_robocup(folder):
    copy_of_sample(folder / "matches", 3)
    for name in ("match", "final", "old_logs/first"):
        write(folder / f"{name}.rcg.gz", (LOGS / "v6.rcg.gz").read_bytes())
    install_server(folder / "server")
    for team in ("my-team", "my-team-new", "helios-base", "cyrus"):
        install_team(folder / team)
    write(folder / "space.toml", *examples_in("trials.md", "toml"))
    write(folder / "my-team/player.conf", "player_pos_count_thr : 30\nuse_communication : on\n")
    write(folder / "my-team/data/settings/base.json", '{"Strategy": {"PressingRate": 0.5}}')

import hashlib
import json
import os
import shutil
import subprocess

import pytest

from tests.soccer.scripted import before_start, write_script
from tests.support import HARRAY, require_namespaces, wait_for, write


@pytest.fixture
def seen(tmp_path):
    """A file outside the teams, to which their start scripts report: once in the
    rehearsal, and once for each match."""
    return write(tmp_path / "seen", "")


def lines(file):
    return file.read_text().splitlines()


def compile_c(output, source, *options):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    output.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-x", "c", "-", "-x", "none", "-o", output, *options]
    subprocess.run(command, input=source.encode(), check=True)


def test_a_team_can_be_edited_and_removed_while_it_plays(club, seen):
    write(club.left / "player.conf", "first\n")
    before_start(club.left, f"cat player.conf {club.left}/player.conf >> {seen}")
    command = [*HARRAY, *map(str, club.play), "-n", "6", "--option", "cycle_seconds=0.05"]
    with subprocess.Popen(command) as driver:
        wait_for(lambda: lines(seen))
        write(club.left / "player.conf", "edited\n")
        shutil.rmtree(club.right)
    assert driver.returncode == 0 and lines(seen) == ["first"] * 2 * (1 + 6)


@pytest.mark.parametrize(
    "name",
    ["core.py", "a.out", "weights.csv", "net.gz", "linked/x", "../lib/libteam.so", "../conf/x"],
)
def test_a_change_between_runs_is_noticed(ray, harray, refused, club, name, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (club.left / "linked").symlink_to(tmp_path / "elsewhere")
    (club.left / "loop").symlink_to(club.left)
    before_start(club.left, "ls ../conf/x")
    write(club.left / name, "first")
    harray(*club.play, "-n", "1")
    write(club.left / name, "second")
    assert f"another version of Reds ({name} differs)" in refused(*club.play, "-n", "2")


def test_a_campaign_goes_on_with_its_snapshot(ray, harray, refused, club, seen):
    before_start(club.left, f"echo * >> {seen}")
    harray(*club.play, "-n", "1")
    write(club.left / "notes.txt", "")
    harray(*club.play, "-n", "2")
    write_script(club.left / "start.sh", "exit 1")
    assert "--frozen" in refused(*club.play, "-n", "3")
    shutil.rmtree(club.left)
    assert harray(*club.play, "-n", "3", "--frozen")["played"] == 3
    assert lines(seen) == ["start.sh team.py"] * (1 + 3)


def test_each_match_has_a_fresh_copy_and_the_folder_is_never_written(ray, harray, club, seen):
    write(club.left / "learnt", "0\n")
    before_start(club.left, f"cat learnt >> {seen}; echo 1 > learnt; touch {club.left}/new")
    before = {file: file.read_bytes() for file in club.left.iterdir()}
    harray(*club.play, "-n", "2")
    assert harray(*club.play, "-n", "3")["played"] == 3
    assert lines(seen) == ["0"] * (1 + 3)
    assert {file: file.read_bytes() for file in club.left.iterdir()} == before


def test_libraries_from_elsewhere_are_frozen_too(ray, harray, refused, club, seen, tmp_path):
    def build_library(version):
        compile_c(library, f"int version(void) {{ return {version}; }}", "-shared", "-fPIC")

    library = tmp_path / "prefix" / "lib" / "libteam.so"
    build_library(1)
    main = '#include <stdio.h>\nint version(void); int main() { printf("%d\\n", version()); }'
    linking = (f"-L{library.parent}", "-lteam", f"-Wl,-rpath,{library.parent}")
    compile_c(club.left / "player", main, *linking)
    before_start(club.left, f"LD_LIBRARY_PATH={library.parent} ./player >> {seen}")
    harray(*club.play, "-n", "1")
    build_library(2)
    assert "the library libteam.so differs" in refused(*club.play, "-n", "2")
    harray(*club.play, "-n", "2", "--frozen")
    shutil.rmtree(tmp_path / "prefix")
    harray(*club.play, "-n", "3", "--frozen")
    assert lines(seen) == ["1"] * (1 + 3)


def test_a_path_compiled_into_a_program_leads_to_the_copy(ray, harray, club, seen):
    require_namespaces()
    write(club.left / "formation", "first\n")
    show = f'#include <stdlib.h>\nint main() {{ return system("cat {club.left}/formation"); }}'
    compile_c(club.left / "player", show)
    before_start(club.left, f"./player >> {seen}")
    harray(*club.play, "-n", "1")
    write(club.left / "formation", "edited\n")
    harray(*club.play, "-n", "2", "--frozen")
    shutil.rmtree(club.left)  # as on a node that never had it
    harray(*club.play, "-n", "3", "--frozen")
    assert lines(seen) == ["first"] * (1 + 3) and not club.left.exists()


def test_a_damaged_snapshot_is_taken_again(ray, harray, club):
    harray(*club.play, "-n", "1")
    archive = club.matches / "teams" / "Reds.tar.gz"
    os.truncate(archive, 200)
    assert harray(*club.play, "-n", "2")["played"] == 2
    assert b"start.sh" in subprocess.check_output(["tar", "tzf", archive])


def test_a_campaign_from_0_2_0_resumes(ray, harray, refused, club):
    def as_0_2_0_knew(team):
        files = {f.name: hashlib.sha256(f.read_bytes()).hexdigest()[:16] for f in team.iterdir()}
        return {"start": None, "files": files}

    harray(*club.play, "-n", "1")
    plan = json.loads((club.matches / "campaign.json").read_text())
    plan = {key: plan[key] for key in ("server", "options", "pairings")}
    plan["teams"] = {team.name: as_0_2_0_knew(team) for team in (club.left, club.right)}
    write(club.matches / "campaign.json", json.dumps(plan))
    (club.matches / ".campaign.json").unlink()
    shutil.rmtree(club.matches / "teams")
    write(club.left / "its own output.csv", "")
    assert harray(*club.play, "-n", "2")["new"] == 1
    write(club.left / "its own output.csv", "changed")
    assert "another version of Reds" in refused(*club.play, "-n", "3")

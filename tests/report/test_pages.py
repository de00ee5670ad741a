"""Every kind of page, in a browser that is offline."""

from functools import cache

import pytest

from harray.report.charts import Axis
from harray.report.skeleton_page import Detail
from harray.report.table import Table
from harray.results import skeleton as results
from tests.report import examples
from tests.report.browser import new_browser
from tests.report.examples import HOSTILE, MAKERS

PHONE = (390, 800)
# The size and the brightness of each piece of text that is shown.
TEXTS = """[...document.querySelectorAll("body *:not(script, option)")]
  .filter((each) => each.checkVisibility())
  .filter((each) => [...each.childNodes].some((node) => node.data?.trim()))
  .map((each) => getComputedStyle(each))
  .map(({ fontSize, color }) => [parseFloat(fontSize), Math.max(...color.match(/\\d+/g))])"""
CUES = """[...document.querySelectorAll(".wide")].every((box) =>
  box.scrollWidth > box.clientWidth + 1 === box.previousSibling.checkVisibility())"""
# Where a skeleton's line is in the canvas's middle row.
LINE = """(canvas => canvas.getContext("2d").getImageData(0, canvas.height / 2, canvas.width, 1)
  .data.findIndex((value) => value) / 4)(document.querySelector("canvas"))"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with new_browser(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    return cache(lambda kind: MAKERS[kind](folder))


@pytest.mark.parametrize("kind", MAKERS)
def test_each_page_reads_on_a_phone_in_the_dark_and_keeps_names_as_text(browser, page, kind):
    browser.open(page(kind), PHONE, "dark")
    assert browser.text(".finding").endswith(".") and HOSTILE in browser.text("body")
    assert browser.value("document.images.length") == 0 and not browser.faults
    assert "NaN" not in browser.text("body") and "None" not in browser.text("body")
    assert browser.value("document.documentElement.scrollWidth") <= PHONE[0]
    sizes, brightness = zip(*browser.value(TEXTS), strict=True)
    assert min(sizes) >= 12 and min(brightness) > 150 and browser.value(CUES)
    assert browser.value("getComputedStyle(document.body).backgroundColor") == "rgb(18, 23, 31)"


def test_a_wide_table_scrolls_by_keyboard(browser, page):
    browser.open(page("league"), PHONE)
    browser.tab_to(".wide")
    browser.press("ArrowRight")
    assert browser.wait_for("document.activeElement.scrollLeft") > 0


def test_a_replays_address_leads_back_to_its_cycle(browser, page):
    browser.open(page("replay"))
    browser.press("ArrowRight", "ArrowRight", shift=True)
    browser.click("#back")
    browser.open(browser.wait_for("location.hash === '#20' && location.href"))
    assert browser.text("#cycle") == "cycle 20"
    browser.value("location.hash = '#75'")
    browser.wait_for("byId('cycle').innerText === 'cycle 75'")
    boxes = browser.value(
        "['score', 'controls'].map((id) => byId(id).getBoundingClientRect().toJSON())"
    )
    assert boxes[0]["top"] >= 0 and boxes[1]["bottom"] <= 657


def test_a_replay_plays_by_keyboard_alone(browser, page):
    goal = examples.match().goals[0]
    browser.open(page("replay"))
    browser.press("-", "-", "-")
    assert browser.value("byId('speed').value") == "0.1"
    browser.tab_to("a.goal")
    browser.press("Enter", " ")
    assert (browser.text("#cycle"), browser.text("#score")) == (f"cycle {goal.cycle - 40}", "0 : 0")
    browser.press(*"++++", " ")
    browser.wait_for("byId('score').innerText !== '0 : 0'")
    assert "Goal for" in browser.text("a.goal") and "number" in browser.text("a.goal")


def test_a_replay_draws_the_ball_the_mode_and_the_curves(browser, page):
    log = examples.match()
    row = 100 + int(abs(log.velocities[100:, 0]).sum(axis=1).argmax()) + 2
    browser.open(page("replay"))
    browser.value(f"show({row})")
    x, y = (log.positions[row, 0] + (57, 37)) / 114
    pixel = f"getImageData({x} * byId('pitch').width, {y} * byId('pitch').width, 1, 1).data"
    assert browser.value(f"[...byId('pitch').getContext('2d').{pixel}]") == [255] * 4
    assert browser.text("#mode") == log.play_modes[row].replace("_", " ")
    browser.click("#whole svg")
    assert browser.value("viewer.row") == pytest.approx(len(log.cycles) / 2, abs=2)
    assert len(browser.value("[...byId('near').querySelectorAll('.across span')]")) >= 3


def test_a_moment_of_an_analysis_plays_and_its_address_leads_back(browser, page):
    browser.open(page("analysis"))
    listed = int(browser.text(".moments a:nth-of-type(2)").split()[-1])
    browser.press("n", "n")
    browser.wait_for(f"viewer.clip.cycles[viewer.row] > {listed - 39}")
    browser.press("ArrowRight")
    cycle = browser.text("#cycle")
    browser.open(
        browser.wait_for(f"location.hash === '#moment-2-cycle-{cycle[6:]}' && location.href")
    )
    assert browser.text("#cycle") == cycle and listed - 40 < int(cycle[6:]) <= listed + 50


def test_a_model_has_one_colour_in_every_chart(browser, page):
    browser.open(page("soccer_report"))
    keys = browser.value(
        "[...document.querySelectorAll('.key li')].map((li) => [li.innerText, li.className])"
    )
    assert len(keys) > len(dict(keys)) == len({tuple(key) for key in keys})


def test_the_soccer_report_does_not_take_the_true_future_for_simulation(browser, page):
    browser.open(page("soccer_report"))
    assert browser.text(".finding").endswith("without it by 5.0, so simulation does not help.")
    for words in ("Lower is better", "[4.25 to 5.75]", "Multiple-Future is given the true future"):
        assert words in browser.text("body")


def test_a_confusion_matrix_is_read_by_touch_and_by_keyboard(browser, page):
    browser.open(page("skeleton_report"), PHONE)
    assert browser.text(".best").startswith("50.0") and "key poses" in browser.text("dl")
    browser.tab_to(".matrix")
    browser.press("ArrowRight")
    assert browser.text(".readout") == f"{HOSTILE} was taken for b: 2 of 3"
    browser.click(".matrix tr:last-child td:last-child")
    assert browser.text(".readout") == "b was right: 1 of 1"


def test_a_mistake_plays_by_itself(browser, page):
    browser.open(page("skeleton_report"))
    assert browser.wait_for(f"{LINE} > {browser.value(LINE)} + 20")


def test_a_timeline_plays_from_the_action_that_is_chosen(browser, page):
    browser.open(page("timeline"))
    first = browser.value(LINE)
    browser.tab_to(".jump")
    browser.press("Enter")
    assert 0 < first < 460 - 3 <= browser.value(LINE)
    browser.wait_for("/frame 6/.test(document.querySelector('.now').innerText)")


def test_tied_confusions_that_are_cut_off_are_counted():
    cell = results.TestedCell(protocol="xsub", k=4, levels=2, c=1, accuracy=0.25, test_clips=16)
    table = Detail(cell, results.Confusion([*"abcd"], [[1] * 4] * 4)).mistakes
    assert len(table.rows) == 10 and "2 of them are as frequent" in table.note


def test_an_axis_has_round_ticks_and_holds_zero():
    assert Axis.over([0.3, 0.97]).ticks == [0, 0.2, 0.4, 0.6, 0.8, 1]
    assert Axis.over([-12, None, 31]).ticks == [-20, -10, 0, 10, 20, 30, 40]
    assert Axis.over([]).share(0) == 0


def test_names_do_not_steer_the_terminal():
    assert Table("", ["team"], [["\x1b[2J"]]).text().endswith(r"\x1b[2J")
    assert Table("", ["[b]"], [["[red]:smile:"]]).text().split()[::2] == ["[b]", "[red]:smile:"]

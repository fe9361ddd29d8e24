from ocst_ros.box import Box
from ocst_ros.stream.health import BURST, WINDOW_SECONDS, Health, LimitedLog
from ocst_ros.stream.position import Range
from ocst_ros.stream.track_manager import Report

HELD = Report(Box(1, 2, 30, 40), 0.9, False, 0.95, 1, "", "")


def test_rates_cover_the_time_since_the_last_status():
    health = Health(now=0)
    health.count_frame(0.5)
    health.status(HELD, Range(), "", now=10)
    for seconds in (0.001, 0.002, 0.006):
        health.count_frame(seconds)
    level, summary, values = health.status(HELD, Range(), "", now=10.5)
    assert (level, summary, values["frames"], values["frame_rate_hz"]) == ("OK", "tracking", "4", "6.0")
    assert (values["mean_ms_per_frame"], values["longest_ms_per_frame"]) == ("3.00", "6.00")


def test_levels_and_reasons():
    health = Health(now=0)
    health.count_refusal("cut short")
    assert health.status(HELD, Range(), "", 1)[:2] == ("WARN", "tracking: frames are being refused: cut short")
    assert health.status(HELD, Range(), "", 2).level == "OK"
    assert health.status(HELD._replace(lost=True, reason="hidden"), Range(), "", 3)[:2] == ("WARN", "lost: hidden")
    assert health.status(Report(), Range(), "", 4)[:2] == ("WARN", "no target: no target has been given")
    assert health.status(HELD, Range(), "unplugged", 5)[:2] == ("ERROR", "no images: unplugged")


def test_a_refused_target_warns_once_and_stays_in_the_values():
    health = Health(now=0)
    for now, level in ((1, "WARN"), (2, "OK")):
        health.note_refused_targets(1, "too old")
        status = health.status(HELD, Range(), "", now)
        assert (status.level, status.values["last_target_refusal"]) == (level, "too old")


def test_a_flood_is_limited_and_drowns_no_other_kind():
    written, now = [], 0.0
    log = LimitedLog(written.append, lambda: now)
    for number in range(100):
        log(f"frame refused: {number}")
        log("target refused: empty")
    assert len(written) == BURST + 1 and written.count("target refused: empty") == 1
    now = WINDOW_SECONDS
    log("frame refused: 0")
    assert len(written) == BURST + 2

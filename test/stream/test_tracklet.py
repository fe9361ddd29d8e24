"""How late a detector's ROIs are, from where the track was."""

from managed import stamp
from scene import walking

from ocst_ros.stream.tracklet import Tracklet


def feed(tracklet, frames, shown):
    """The track walks, and after each frame an ROI shows where it was in frame `shown(index)`."""
    for index in frames:
        tracklet.add(stamp(index), walking(index))
        assert tracklet.recognises(walking(max(shown(index), 0)), stamp(index))
    return tracklet.lag(stamp(frames[-1]))


def test_the_lag_is_how_far_the_rois_trail_the_track():
    assert feed(Tracklet(), range(30), lambda index: index - 6) == stamp(6) - stamp(0)


def test_an_roi_that_stays_behind_says_nothing_of_the_lag():
    assert feed(Tracklet(), range(25), lambda _: 0) == 0


def test_the_lag_is_measured_anew_after_a_pause_in_the_rois():
    tracklet = Tracklet()
    feed(tracklet, range(30), lambda index: index - 6)
    assert feed(tracklet, range(90, 94), lambda index: index) == 0

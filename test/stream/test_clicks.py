from ocst_ros.stream.clicks import Clicks


def test_clicks_pair_up_in_any_direction():
    clicks = Clicks()
    boxes = [clicks.add(x, y, now=1) for x, y in [(10, 20), (40, 60), (40, 20), (10, 60)]]
    assert boxes == [None, (10, 20, 30, 40), None, (10, 20, 30, 40)]


def test_a_stray_click_is_forgotten():
    clicks = Clicks()
    clicks.add(300, 300, now=0)
    assert clicks.first_corner(now=5) == (300, 300)
    assert clicks.add(10, 20, now=60) is None
    assert clicks.add(40, 60, now=61) == (10, 20, 30, 40)

"""A detector's messages for the code that reads only their fields."""

from types import SimpleNamespace as Message


def header(nanoseconds, frame_id="camera"):
    return Message(stamp=Message(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9), frame_id=frame_id)


def detection(box, *labels, theta=0.0, track_id=""):
    """Each label is (class, score)."""
    centre = Message(position=Message(x=box.centre[0], y=box.centre[1]), theta=theta)
    return Message(
        header=header(0),
        bbox=Message(center=centre, size_x=box.width, size_y=box.height),
        results=[Message(hypothesis=Message(class_id=name, score=score)) for name, score in labels],
        id=track_id,
    )


def detections(nanoseconds, *entries):
    """Each entry is a box, then any number of labels."""
    return Message(header=header(nanoseconds), detections=[detection(*entry) for entry in entries])

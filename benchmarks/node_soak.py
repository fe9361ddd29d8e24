"""The node over a long, rough run, then its memory at 1080p and its CPU when idle."""

import argparse
import time

from node_rig import (
    Probe,
    as_text,
    image_message,
    megabytes,
    picture,
    private_probe,
    report,
    running,
    spin_until,
    thread_seconds,
    vision_messages,
)
from sensor_msgs.msg import RegionOfInterest

from ocst_ros import Box

PATH = [Box(20 + 4 * min(step, 100 - step), 60, 48, 48) for step in range(100)]
OTHER = Box(240, 170, 48, 48)
# In every cycle the target is hidden for a while, the track is moved to another object, and it is moved back.
CYCLE, HIDDEN, RESTARTS = 500, range(200, 230), (400, 450)
FAULTS = [("height", 999), ("encoding", "h264"), ("step", 1), ("width", 9000)]


def soak(probe: Probe, frames: int) -> None:
    visible, hidden = [image_message(picture(box, OTHER)) for box in PATH], image_message(picture(None, OTHER))
    malformed = [image_message(picture()) for _ in FAULTS]
    for message, fault in zip(malformed, FAULTS, strict=True):
        setattr(message, *fault)
    lost = 0
    with running(probe.namespace, initial_box=as_text(PATH[0])) as node:
        camera, rois = probe.camera(), probe.publisher(RegionOfInterest, "target/init_roi")
        for index in range(frames):
            if index == frames // 10:
                after_warm_up = megabytes(node)
            if index % 100 == 99:
                camera.send(malformed[index // 100 % len(malformed)])
            lost += camera.step(hidden if index % CYCLE in HIDDEN else visible[index % len(PATH)]).lost
            camera.polygons.clear()
            if index % CYCLE in RESTARTS:
                x, y, width, height = OTHER if index % CYCLE == RESTARTS[0] else PATH[index % len(PATH)]
                rois.publish(RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height))
        growth = megabytes(node) - after_warm_up
    print(f"{frames} frames answered, {lost} lost, {frames // 100} malformed; exit status {node.process.returncode}")
    report("growth of resident memory after the first tenth", growth, "MB", 5)


def weigh(probe: Probe) -> None:
    with running(probe.namespace, initial_box=as_text(PATH[0]), environment=vision_messages.provide()) as node:
        from vision_msgs.msg import Detection2DArray

        camera = probe.camera()
        for case in ("with no detector", "with a detector, while lost"):
            for index, box in enumerate(PATH * 3):
                camera.step(image_message(picture(None if index in HIDDEN else box, size=(1920, 1080))))
            report(f"peak memory at 1080p {case}", megabytes(node, "VmHWM"), "MB", 400)
            probe.publisher(Detection2DArray, "detections")
        spin_until(probe, time.perf_counter() + 1)
        before, start = sum(thread_seconds(node).values()), time.perf_counter()
        spin_until(probe, start + 10)
        load = 100 * (sum(thread_seconds(node).values()) - before) / (time.perf_counter() - start)
        report("CPU with no images", load, "% of a core", 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    frames = parser.parse_args().frames
    with private_probe() as probe:
        soak(probe, frames)
    with private_probe() as probe:
        weigh(probe)


if __name__ == "__main__":
    main()

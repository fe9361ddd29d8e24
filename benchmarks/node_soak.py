"""The node over a long, rough run, then its memory at 1080p and its CPU when idle."""

import argparse
import time

import numpy as np
from geometry_msgs.msg import PolygonStamped, PoseStamped
from node_rig import (
    FRAME_PERIOD_NS,
    LATCHED,
    Probe,
    as_text,
    image_message,
    megabytes,
    picture,
    pinhole,
    private_probe,
    report,
    ros_detections,
    running,
    selection,
    spin_until,
    thread_seconds,
    vision_messages,
)
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest

from ocst_ros import Box

PATH = [Box(20 + 4 * min(step, 100 - step), 60, 48, 48) for step in range(100)]
OTHER = Box(240, 170, 48, 48)
# In every cycle the target is hidden for a while, the track is moved to another object, and a tap moves it back.
CYCLE, HIDDEN, MOVE, TAP = 500, range(200, 230), 400, 450
TRANSITIONS = {120: ["deactivate"], CYCLE - 1: ["deactivate", "cleanup", "configure"]}
LATE = 9  # frames, for detections and taps
FAULTS = [("height", 999), ("encoding", "h264"), ("step", 1), ("width", 9000)]


def depth_of(box: Box) -> Image:
    millimetres = np.full((240, 320), 5000, np.uint16)
    millimetres[box.y : box.y + box.height, box.x : box.x + box.width] = 2000
    return image_message(millimetres, "16UC1")


def soak(probe: Probe, frames: int) -> None:
    environment = vision_messages.provide(("vision_msgs", "tf2_msgs"))
    from vision_msgs.msg import Detection2DArray

    visible, hidden = [image_message(picture(box, OTHER)) for box in PATH], image_message(picture(None, OTHER))
    malformed, depths = [image_message(picture()) for _ in FAULTS], [depth_of(box) for box in PATH]
    for message, fault in zip(malformed, FAULTS, strict=True):
        setattr(message, *fault)
    lost = placed = 0
    probe.node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(pinhole(320, 240, 200))
    options = {"initial_box": as_text(PATH[0]), "target_frame": "target"}
    with running(probe.namespace, environment=environment, **options) as node:
        poses, camera = probe.collect(PoseStamped, "target/pose"), probe.camera()
        rois, depth = probe.publisher(RegionOfInterest, "target/init_roi"), probe.publisher(Image, "depth")
        operator = probe.publisher(PolygonStamped, "target/select")
        detector = probe.publisher(Detection2DArray, "detections")
        for index in range(frames):
            step, moment, late = index % len(PATH), index % CYCLE, PATH[(index - LATE) % len(PATH)]
            if index == frames // 10:
                after_warm_up = megabytes(node)
            if index % 100 == 99:
                camera.send(malformed[index // 100 % len(malformed)])
            answer = camera.step(hidden if moment in HIDDEN else visible[step])
            depths[step].header, late_stamp = answer.header, camera.stamp - LATE * FRAME_PERIOD_NS
            depth.publish(depths[step])
            if index % 3 == 0:
                detector.publish(ros_detections([late], late_stamp))
            lost, placed = lost + answer.lost, placed + len(poses)
            camera.polygons.clear()
            poses.clear()
            if moment == MOVE:
                rois.publish(RegionOfInterest(x_offset=OTHER.x, y_offset=OTHER.y, width=48, height=48))
            elif moment == TAP:
                operator.publish(selection([late.centre], late_stamp))
            elif moment in TRANSITIONS:
                assert probe.change_state(*TRANSITIONS[moment])
                probe.wait_until(lambda: not camera.publisher.get_subscription_count())
                assert probe.change_state("activate")
                probe.wait_until(camera.publisher.get_subscription_count)
        growth = megabytes(node) - after_warm_up
    print(f"{frames} frames answered, {lost} lost, {placed} poses; exit status {node.process.returncode}")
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

"""Republishes the detections of yolo_ros, which has a message type of its own, as vision_msgs for the tracker.

python3 yolo_relay.py                                                   # from yolo/tracking to detections
python3 yolo_relay.py --ros-args -r yolo/tracking:=/yolo/detections     # if yolo_ros has use_tracking:=False
"""

import signal
import threading

import rclpy
from rclpy.signals import SignalHandlerOptions
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesis, ObjectHypothesisWithPose
from yolo_msgs.msg import DetectionArray


def converted(message: DetectionArray) -> Detection2DArray:
    """The header is kept, since its stamp tells the tracker which frame the boxes are in."""
    array = Detection2DArray(header=message.header)
    for found in message.detections:
        result = ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id=found.class_name, score=found.score))
        detection = Detection2D(header=message.header, results=[result], id=found.id)
        box, centre = detection.bbox, found.bbox.center
        box.center.position.x, box.center.position.y = centre.position.x, centre.position.y
        box.center.theta, box.size_x, box.size_y = centre.theta, found.bbox.size.x, found.bbox.size.y
        array.detections.append(detection)
    return array


def main() -> None:
    # rclpy's own handlers shut ROS down under a running spin, which then fails with a traceback.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    node = rclpy.create_node("yolo_relay")
    publisher = node.create_publisher(Detection2DArray, "detections", 10)
    node.create_subscription(DetectionArray, "yolo/tracking", lambda message: publisher.publish(converted(message)), 10)
    while not stopping.is_set():
        rclpy.spin_once(node, timeout_sec=0.1)
    rclpy.shutdown()


if __name__ == "__main__":
    main()

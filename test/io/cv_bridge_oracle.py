"""Run by the system's Python: prints what the real cv_bridge makes of the messages on standard input."""

import json
import sys
from types import SimpleNamespace

from cv_bridge import CvBridge

if __name__ == "__main__":
    pictures = {}
    for name, fields in json.load(sys.stdin).items():
        message = SimpleNamespace(**{**fields, "data": bytes(fields["data"])})
        convert = CvBridge().compressed_imgmsg_to_cv2 if "format" in fields else CvBridge().imgmsg_to_cv2
        pictures[name] = convert(message, "bgr8").tolist()
    json.dump(pictures, sys.stdout)

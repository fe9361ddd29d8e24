# Every parameter of the tracker node, at its default. Copy this file and keep the lines that you change.
# '/**' makes it apply under any node name and namespace. Written by config/generate.py.
/**:
  ros__parameters:
    # The target in the first frame, in pixels: "x,y,width,height" or a list. Empty waits for a target.
    initial_box: ""

    # Whether to take Image on the image topic, or CompressedImage below it. (raw or compressed)
    image_transport: "raw"

    # Whether the images are already rectified; this matters only to the bearing.
    rectified: false

    # Seconds without a usable image after which the target is reported lost. (a number from 0.05 to 3600)
    image_timeout: 0.5

    # The class_id of the detections that may start a track. Empty takes any.
    detection_class: ""

    # The least score of a detection that may start a track. (a number from 0 to 100)
    detection_min_score: 0.5

    # Megabytes of recent frames that are kept, so that a late detection finds its frame. (a number from 0 to
    # 4096)
    history_megabytes: 80.0

    # The method that finds the target. (corsvm or ocst)
    algorithm: "corsvm"

    # A confidence below this means lost. (a number from 0 to 1)
    lost_threshold: 0.3

    # How far the target may move between frames, in frame pixels; 0 scales it with the target. (a number from
    # 0 to 8192)
    search_radius: 0.0

    # The share of samples that a one-class SVM leaves outside (nu). (a number from 0.05 to 0.95)
    outlier_share: 0.5

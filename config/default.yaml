# Every parameter of the tracker node, at its default. Copy this file and keep the lines that you change.
# '/**' makes it apply under any node name and namespace. Written by config/generate.py.
/**:
  ros__parameters:
    # The target in the first frame, in pixels: "x,y,width,height" or a list. Empty waits for a target.
    initial_box: ""

    # Whether to take Image on the image topic, or CompressedImage below it. (raw or compressed)
    image_transport: "raw"

    # Whether the images are already rectified; this matters only to the bearing and the pose.
    rectified: false

    # Seconds without a usable image, or of delay beyond the usual, after which the target is reported lost.
    # (a number from 0.05 to 3600)
    image_timeout: 0.5

    # Seconds of identical pictures after which the target is reported lost; 0 is never. (a number from 0 to
    # 3600)
    frozen_timeout: 1.0

    # The class_id of the detections that are used. Empty takes any.
    detection_class: ""

    # The least score of a detection that is used. (a number from 0 to 100)
    detection_min_score: 0.5

    # The picture that the detector's boxes refer to, in pixels: "width,height" or a list. Empty is the image.
    detection_image_size: ""

    # Whether the image was padded to detection_image_size, equally on both sides, rather than stretched.
    detection_letterbox: false

    # Whether the best detection becomes the target when there is none; false makes a reset stick.
    start_on_detection: true

    # Seconds lost after which a detection of something else may become the target; 0 is never. (a number from
    # 0 to 3600)
    retarget_after: 0.0

    # Megabytes of recent frames that are kept, so that a late detection or selection finds its frame. (a
    # number from 0 to 4096)
    history_megabytes: 80.0

    # The target's height in metres, which gives a range where there is no depth; 0 is unknown. (a number from
    # 0 to 1000)
    target_height: 0.0

    # The TF frame in which to publish the target's pose. Empty publishes none.
    target_frame: ""

    # The file that ~/save_target writes. If it exists at start-up, it is loaded in place of initial_box.
    target_file: ""

    # Whether the lifecycle node configures and activates itself.
    autostart: true

    # The method that finds the target. (corsvm or ocst)
    algorithm: "corsvm"

    # A confidence below this means lost. (a number from 0 to 1)
    lost_threshold: 0.3

    # How far the target may move between frames, in frame pixels; 0 scales it with the target. (a number from
    # 0 to 8192)
    search_radius: 0.0

    # The share of samples that a one-class SVM leaves outside (nu). (a number from 0.05 to 0.95)
    outlier_share: 0.5

    # How many samples the one-class SVMs keep. (a whole number from 10 to 200)
    pool_size: 30

    # A box with a lower confidence is not learned, except by Eq. (6)'s pool if the matcher vouches for it. (a
    # number from 0 to 1)
    update_threshold: 0.3

    # The ranking SVMs, the colours and the matcher learn from one frame in this many. (a whole number from 1
    # to 30)
    learn_interval: 3

    # OCST: how many of the most promising windows get their exact score; 0 scores them all. (a whole number
    # from 0 to 1000)
    shortlist: 9

    # CoRSVM: boxes this near the target also rank higher (r), in frame pixels. (a number from 0 to 100)
    higher_radius: 0.0

    # CoRSVM: lower-ranked boxes lie at least this far away (alpha), in frame pixels; 0 goes by overlap. (a
    # number from 0 to 1000)
    lower_radius_min: 0.0

    # CoRSVM: lower-ranked boxes lie at most this far away (beta), in frame pixels; 0 is no limit. (a number
    # from 0 to 8192)
    lower_radius_max: 0.0

    # CoRSVM: train on the first five frames and this many of the latest; 0 keeps the most useful pairs. (a
    # whole number from 0 to 30)
    recent_frames: 0

    # Let the trained matcher place, size and recognise the target beside the SVMs.
    use_matcher: true

    # Let the box change its size and shape.
    follow_size: true

    # Favour the colours that set the target apart from its surroundings.
    use_colour: true

    # Search where the target is heading rather than where it was.
    predict_motion: true

    # Blur the confidence's HOG over neighbouring cells, to forgive a target that bends.
    smooth_hog: true

    # Never drop the first frame's samples from the one-class SVMs.
    pin_first_frame: true

    # Let the presence decide a loss, and search the whole frame; if off, only the confidence decides.
    redetect: true

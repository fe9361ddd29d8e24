# CoRSVM as published (Dai, Liu, Xie and Li), with every extension off. The defaults track better.
# The paper's tracker never gives up, so with this file the lost flag is never set: do not steer by it.
/**:
  ros__parameters:
    algorithm: corsvm
    search_radius: 30.0  # gamma
    higher_radius: 2.0  # r
    lower_radius_min: 8.0  # alpha
    lower_radius_max: 30.0  # beta
    recent_frames: 5
    lost_threshold: 0.0
    update_threshold: 0.0
    learn_interval: 1
    smooth_hog: false
    use_matcher: false
    follow_size: false
    use_colour: false
    predict_motion: false
    pin_first_frame: false
    redetect: false

# OCST as published (Fu, Gong, Qiao, Yang and Gu, 2013), with every extension off. The defaults track better.
/**:
  ros__parameters:
    algorithm: ocst
    search_radius: 20.0  # r of Eq. (5); the paper uses 10 to 20
    outlier_share: 0.5  # nu
    pool_size: 30  # k
    lost_threshold: 0.3
    update_threshold: 0.3  # the paper leaves it to the user
    learn_interval: 1
    shortlist: 0
    smooth_hog: false
    use_matcher: false
    follow_size: false
    use_colour: false
    predict_motion: false
    pin_first_frame: false
    redetect: false

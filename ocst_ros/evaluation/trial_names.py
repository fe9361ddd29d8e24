"""What `--trial` takes. It is apart from the trials, which are too slow to import for `--help`."""

# Those in which something happens and the target stays in view.
CAMERA = ("dark", "bright", "tint", "night", "polarity", "roll", "zoom", "whip", "reticle")
EVERY = ("calm", *CAMERA, "cover", "jump", "wall", "away")
CHOICES = {**{name: (name,) for name in EVERY}, "camera": CAMERA, "all": EVERY}

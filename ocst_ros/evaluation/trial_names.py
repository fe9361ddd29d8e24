"""What `--trial` takes. It is apart from the trials, which are too slow to import for `--help`."""

# Those in which something happens and the target stays in view.
CAMERA = {
    "dark": "a quarter of the light",
    "bright": "twice the light",
    "tint": "blue falls to 0.7 and red rises to 1.3",
    "night": "colour turns grey",
    "polarity": "grey turns to its negative",
    "roll": "a roll of 90 degrees in 10 frames",
    "zoom": "a sudden zoom of two times",
    "whip": "a blurred pan of 0.3 widths in 3 frames",
    "reticle": "a cross drawn where the target began",
}
EVERY = {
    "calm": "nothing happens",
    **CAMERA,
    "cover": "background is pasted over the target for 20 frames",
    "jump": "the same, while the scene jumps by a third of its width",
    "wall": "another sequence's scene slides over the target in 45 frames, rests for 120 and draws back",
    "away": "up to 600 frames of other sequences, and then this one goes on",
}
CHOICES = {**{name: (name,) for name in EVERY}, "camera": tuple(CAMERA), "all": tuple(EVERY)}
HELP = ", ".join(f"{name} ({event})" for name, event in EVERY.items()) + ", camera (dark to reticle), or all"

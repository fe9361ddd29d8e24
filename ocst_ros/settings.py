"""Every tracker setting, declared once: keywords, ROS parameters, options and the docs' table come from here."""

import difflib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

Value = bool | int | float | str


class Setting(NamedTuple):
    """A setting's type is its default's. Numbers have inclusive `limits`; text may have `choices`."""

    name: str
    default: Value
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        if self.limits:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            return f"{kind} from {self.limits[0]:g} to {self.limits[1]:g}"
        return " or ".join(self.choices) or "text"

    def checked(self, value: object) -> Value:
        """The value in this setting's type, or a ValueError with the name, the value and the range."""
        if self.limits:
            is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
            number: Any = value
            if is_number and self.limits[0] <= number <= self.limits[1] and _fits(number, self.default):
                return type(self.default)(number)
        elif self.choices:
            if isinstance(value, str) and value.strip().lower() in self.choices:
                return value.strip().lower()
        elif isinstance(value, (bool, str)) and type(value) is type(self.default):
            return value
        raise ValueError(f"{self.name} is {value!r}, but must be {self.allowed}")


def _fits(number: float, default: Value) -> bool:
    return isinstance(default, float) or number == int(number)


def unknown_name(name: str, known: Iterable[str]) -> str:
    """The message for a misspelt setting, with the nearest right name."""
    nearest = difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0)
    return f"unknown setting {name!r}; the nearest is {nearest[0]!r}"


def _setting(default: Value, description: str, limits: tuple[float, float] | None = None, **more: Any) -> Any:
    return field(default=default, metadata={"description": description, "limits": limits, **more})


# What has been learned depends on these. Every other setting is read as it is needed.
_SHAPE_THE_MODELS = {"algorithm", "outlier_share", "pool_size", "use_colour", "smooth_hog", "pin_first_frame"}


@dataclass(frozen=True)
class Settings:
    algorithm: str = _setting("corsvm", "The method that finds the target.", choices=("corsvm", "ocst"))
    lost_threshold: float = _setting(0.3, "A confidence below this means lost.", (0, 1))
    search_radius: float = _setting(
        0.0, "How far the target may move between frames, in frame pixels; 0 scales it with the target.", (0, 8192)
    )
    outlier_share: float = _setting(0.5, "The share of samples that a one-class SVM leaves outside (nu).", (0.05, 0.95))
    pool_size: int = _setting(30, "How many samples the one-class SVMs keep.", (10, 200))
    update_threshold: float = _setting(
        0.3,
        "A box with a lower confidence is not learned, except by Eq. (6)'s pool if the matcher vouches for it.",
        (0, 1),
    )
    learn_interval: int = _setting(
        3, "The ranking SVMs, the colours and the matcher learn from one frame in this many.", (1, 30)
    )
    shortlist: int = _setting(
        9, "OCST: how many of the most promising windows get their exact score; 0 scores them all.", (0, 1000)
    )
    higher_radius: float = _setting(
        0.0, "CoRSVM: boxes this near the target also rank higher (r), in frame pixels.", (0, 100)
    )
    lower_radius_min: float = _setting(
        0.0,
        "CoRSVM: lower-ranked boxes lie at least this far away (alpha), in frame pixels; 0 goes by overlap.",
        (0, 1000),
    )
    lower_radius_max: float = _setting(
        0.0, "CoRSVM: lower-ranked boxes lie at most this far away (beta), in frame pixels; 0 is no limit.", (0, 8192)
    )
    recent_frames: int = _setting(
        0, "CoRSVM: train on the first five frames and this many of the latest; 0 keeps the most useful pairs.", (0, 30)
    )
    use_matcher: bool = _setting(True, "Let the trained matcher place, size and recognise the target beside the SVMs.")
    follow_size: bool = _setting(True, "Let the box change its size and shape.")
    use_colour: bool = _setting(True, "Favour the colours that set the target apart from its surroundings.")
    predict_motion: bool = _setting(True, "Search where the target is heading rather than where it was.")
    smooth_hog: bool = _setting(
        True, "Blur the confidence's HOG over neighbouring cells, to forgive a target that bends."
    )
    pin_first_frame: bool = _setting(True, "Never drop the first frame's samples from the one-class SVMs.")
    redetect: bool = _setting(
        True, "Let the presence decide a loss, and search the whole frame; if off, only the confidence decides."
    )

    def __post_init__(self) -> None:
        for setting in SETTINGS.values():
            object.__setattr__(self, setting.name, setting.checked(getattr(self, setting.name)))
        if 0 < self.lower_radius_max <= self.lower_radius_min:
            raise ValueError(
                f"lower_radius_max is {self.lower_radius_max:g}, but must be 0 or above "
                f"lower_radius_min, which is {self.lower_radius_min:g}"
            )

    def has_same_models(self, other: "Settings") -> bool:
        """Whether what was learned under `other` is still good."""
        names = _SHAPE_THE_MODELS | ({"recent_frames"} if self.algorithm == "corsvm" else set())
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def changed(self, **changes: object) -> "Settings":
        """A copy with `changes`; raises ValueError if a name is unknown or a value out of range."""
        for name in changes:
            if name not in SETTINGS:
                raise ValueError(unknown_name(name, SETTINGS))
        return Settings(**{**vars(self), **changes})


SETTINGS = {entry.name: Setting(entry.name, entry.default, **entry.metadata) for entry in fields(Settings)}  # type: ignore[arg-type]

"""How wrong the networks' outputs are."""

import math

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ocst_ros.matcher.crops import cell_centres

PEAK_WIDTH = 0.16  # sizes of the target
LEAST_VISIBLE, FULLY_VISIBLE = 0.2, 0.5  # between these shares, the heat rises from 0 to 1
SUITED, UNSUITED = 0.4, 0.9  # octaves from the size that a tap's crop is for, between which the heat falls to 0


def overlap(centres: Tensor, sizes: Tensor, true_centre: Tensor, true_size: Tensor) -> Tensor:
    low = torch.maximum(centres - sizes / 2, true_centre - true_size / 2)
    sides = (torch.minimum(centres + sizes / 2, true_centre + true_size / 2) - low).clamp(min=0)
    shared = sides[..., 0] * sides[..., 1]
    return shared / (sizes[..., 0] * sizes[..., 1] + true_size[..., 0] * true_size[..., 1] - shared)


def _compare(outputs: Tensor, answers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: how near the target's centre it is, its box's overlap with the true one, and that box's error."""
    cells = torch.from_numpy(cell_centres(math.isqrt(outputs.shape[1])))
    centre, size = answers[:, None, :2], answers[:, None, 2:4]
    nearness = (-((cells - centre) / size).square().sum(-1) / (2 * PEAK_WIDTH**2)).exp()
    offsets, log_sizes = outputs[..., 1:3], outputs[..., 3:5]
    centres = cells + offsets / 2
    overlaps = overlap(centres, (log_sizes / 2).exp(), centre, size)
    distances = ((centres - centre) / size).abs().sum(-1) + (log_sizes / 2 - size.log()).abs().sum(-1)
    return nearness, overlaps, 1 - overlaps + distances / 2


def _presence(visible: Tensor) -> Tensor:
    return ((visible - LEAST_VISIBLE) / (FULLY_VISIBLE - LEAST_VISIBLE)).clamp(0, 1)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def loss(outputs: Tensor, answers: Tensor) -> tuple[Tensor, Tensor]:
    """The loss, and the mean overlap of the hottest cell's box with a target in view.

    A cell's outputs are its heat, a box (two offsets, two logarithms of size), and the logits of that box's overlap,
    of how much of the target is visible, and of whether it is the thing in the first view.
    """
    nearness, overlaps, errors = _compare(outputs, answers)
    visible, is_first = answers[:, 4:5], answers[:, 5:6]
    heat, present = outputs[..., 0], _presence(visible)
    peak = present * nearness / nearness.amax(1, keepdim=True).clamp(min=0.3)
    surprise = (heat.sigmoid() - peak).abs().detach() + 0.02
    heat_loss = (cross_entropy(heat, peak, reduction="none") * surprise).sum() / len(outputs)

    framed = peak * is_first  # the first view says how to frame the target; the recent one has drifted
    box_loss = _mean(errors, framed)

    # The other outputs are read at whichever cell is hottest, so they are trained there too, right or wrong.
    weights = peak + heat.sigmoid().detach().square()
    is_on_target = (nearness > 0.02) * present
    truths = torch.stack([overlaps.detach() * present, visible * (nearness > 0.02), is_first * is_on_target], -1)
    cue_loss = (cross_entropy(outputs[..., 5:], truths, reduction="none").sum(-1) * weights).sum() / weights.sum()

    hottest = overlaps.detach().gather(1, heat.argmax(1, keepdim=True))
    return 0.4 * heat_loss + 3 * box_loss + 0.6 * cue_loss, _mean(hottest, present)


def tap_loss(outputs: Tensor, answers: Tensor) -> tuple[Tensor, Tensor]:
    """The same for the tap's network. A cell's outputs are its heat and a box.

    The heat is the box's expected overlap at the object's centre, in a crop whose scale suits the object.
    """
    nearness, overlaps, errors = _compare(outputs, answers)
    octaves_off = (answers[:, 2:4].prod(1, keepdim=True).log2() / 2).abs()
    present = _presence(answers[:, 4:5]) * ((UNSUITED - octaves_off) / (UNSUITED - SUITED)).clamp(0, 1)
    heat, peak = outputs[..., 0], present * nearness
    heat_loss = cross_entropy(heat, peak * overlaps.detach(), reduction="sum") / len(outputs)
    hottest = overlaps.detach().gather(1, heat.argmax(1, keepdim=True))
    return 0.5 * heat_loss + 2 * _mean(errors, present * nearness.sqrt()), _mean(hottest, present)

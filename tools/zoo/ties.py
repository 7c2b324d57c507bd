"""The one exception to the tolerances.

A library decides by comparing numbers: a score with a threshold or another score, an edge with a whole pixel. Its
rounding margin on an image is twice the most that its own scores, or edges, differ between FP32 and FP64: two results
in FP32 may err to opposite sides. A difference is a tie if the library itself gives Sconce's answer once its numbers
are moved by that margin. Nothing that Sconce computes goes into the margin.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from .case import BOX_PIXELS, MASK_SHARE, SCORE, Box, Prediction, Rounding, mask_share, paired

SEEDS = range(6)  # for ties between two numbers, which must move in opposite directions


def margin(fp32: Prediction, fp64: Prediction) -> Rounding:
    """Twins that are beyond the tolerances are different detections, and say nothing about rounding."""
    exact = dict(fp64.classes)
    gaps = [(abs(score - exact[index]), 0.0) for index, score in fp32.classes if index in exact]
    twins = paired(fp32.boxes, fp64.boxes)[0]
    gaps += [(abs(box.score - twin.score), box.distance(twin)) for box, twin in twins.items() if twin]
    gaps = [(2 * score, 2 * edge) for score, edge in gaps if 2 * score <= SCORE and 2 * edge <= BOX_PIXELS]
    return Rounding(score=max((gap[0] for gap in gaps), default=0), edge=max((gap[1] for gap in gaps), default=0))


class Ties:
    """One image's. The library runs again only if there is a difference to explain."""

    def __init__(self, predict: Callable[[Rounding], Prediction]) -> None:
        self._predict, self._answers = predict, dict[Rounding, Prediction]()
        self.found: list[str] = []

    def _answer(self, rounding: Rounding) -> Prediction:
        if rounding not in self._answers:
            self._answers[rounding] = self._predict(rounding)
        return self._answers[rounding]

    @cached_property
    def _margin(self) -> Rounding:
        return margin(self._answer(Rounding()), self._answer(Rounding(fp64=True)))

    def _explain(self, difference: str, gives_it: Callable[[Prediction], object]) -> Prediction | None:
        up = self._margin
        for rounding in (up, replace(up, score=-up.score, edge=-up.edge), *(replace(up, seed=seed) for seed in SEEDS)):
            if gives_it(answer := self._answer(rounding)):
                self.found.append(f"{difference}. The margin is {up.score:.1e} in a score and {up.edge:.1e} pixels")
                return answer
        return None

    def _with_mask(self, box: Box, found: Box) -> Box:
        def agrees(other: Box | None) -> bool:
            return other is not None and (other.mask is None or mask_share(other.mask, found.mask) >= MASK_SHARE)

        other = None if agrees(box) else self._explain(f"the mask of {box}", lambda one: agrees(box.twin(one.boxes)))
        return replace(box, mask=twin.mask) if other and (twin := box.twin(other.boxes)) else box

    def settle(self, wanted: Prediction, found: Prediction) -> Prediction:
        """The wanted answer, with the library's own answer from across each tie. The tolerances then hold for that."""

        def order(answer: Prediction) -> list[int]:
            return [index for index, _ in answer.classes]

        if order(wanted) != order(found):
            other = self._explain("the order of the classes", lambda one: order(one) == order(found))
            wanted = replace(wanted, classes=(other or wanted).classes)
        twins, extra = paired(wanted.boxes, found.boxes)
        boxes = []
        for box, twin in twins.items():
            if twin:
                boxes.append(self._with_mask(box, twin))
            elif not self._explain(f"only the library finds {box}", partial(self._lacks, wanted, box)):
                boxes.append(box)
        for box in extra:
            if other := self._explain(f"only Sconce finds {box}", partial(self._added, wanted, box)):
                boxes += filter(None, [self._added(wanted, box, other)])
        return replace(wanted, boxes=boxes)

    @staticmethod
    def _lacks(wanted: Prediction, box: Box, other: Prediction) -> bool:
        return paired(wanted.boxes, other.boxes)[0][box] is None

    @staticmethod
    def _added(wanted: Prediction, box: Box, other: Prediction) -> Box | None:
        """The box's twin among those that only the other answer has."""
        return box.twin(paired(wanted.boxes, other.boxes)[1])
